/*
 * A receipt has only a hash of the last file, so it cannot prove that a shorter one is its
 * beginning: somebody may have trimmed that file and edited it. Hence it is refused, not skipped.
 */
#include "store/change/accident/checks.h"

bool check_older_copy(Inspection *inspection, G_GNUC_UNUSED GError **error)
{
    const SentInput *input;
    for (size_t i = 0; (input = inspection_input(inspection, i)); i++)
        if (input->file.shortened && interval_overlaps(inspection->stats->touched, input->times))
            inspection_report(inspection, input, NULL,
                              "the file begins like the last one of its name but ends sooner, as "
                              "an older copy or an interrupted upload does, and it would undo what "
                              "has been changed in its rows since. Send the whole file again");
    return true;
}
