#include <inttypes.h>

#include "store/change/accident/checks.h"

enum {
    OVERWRITTEN_ROWS_LEAST = 20
};

bool check_rival_files(Inspection *inspection, G_GNUC_UNUSED GError **error)
{
    const Intake *intake = inspection->intake;
    int64_t rows = intake->overlaps.overwritten;
    bool most = rows >= OVERWRITTEN_ROWS_LEAST && 2 * rows > intake->batch->rows;
    if (!rows || !(most || intake->wanted_keys))
        return true;
    g_autofree char *advice =
        intake->wanted_keys
            ? g_strdup_printf("set `keys = %s`", intake->wanted_keys)
            : g_strdup("take the series from their names, as in `filename = {station}.csv`");
    inspection_report(inspection, NULL, NULL,
                      "the files would overwrite each other in %" PRId64 " row%s: %s. If they are "
                      "different series, %s",
                      rows, plural(rows), intake->overlaps.example, advice);
    return true;
}
