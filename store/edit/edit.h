/*
 * A workbook that was made from a dataset goes back into it as its edits alone:
 *
 *   imprint.c      which version and selection it was made from
 *   saved_sheet.c  where its table is now
 *   matching.c     which of those rows are not as they were made, by tokens.c
 *   edits_read.c   what these rows now hold
 *   last_save.c    which of the edits are new, if it was saved before
 *   accidents.c    whether those are likely to be meant
 *   edit.c         merges those with what others have committed meanwhile
 */
#pragma once

#include "store/change/change.h"

/* Whether it gives stored rows as they are, and all of them that it names. */
static inline bool selection_is_editable(const Selection *selection)
{
    return !(selection->given & ~(1U << SELECTOR_RANGE | 1U << SELECTOR_COLUMNS |
                                  1U << SELECTOR_WHERE | 1U << SELECTOR_EXCEPT));
}

/*
 * As change_prepare(), which it is for any other input, and for modes other than update and merge.
 * Rows that the sheet has lost are removed only if it came from edit/.
 */
Prepared *edit_prepare(Store *store, const Change *change, const char *user, GError **error);

/*
 * For a save into edit/, which takes no other file, and from which rows may always be removed.
 * @window is the same for the saves of one running spreadsheet, and 0 for a file that was copied.
 */
Prepared *edit_prepare_in_place(Store *store, const Change *change, const char *user,
                                int64_t window, GError **error);
