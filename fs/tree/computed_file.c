/* Feeds what a path selects to the writer of its format. */
#include <unistd.h>

#include "fs/format/chart.h"
#include "fs/format/csv.h"
#include "fs/format/parquet.h"
#include "fs/format/xlsx.h"
#include "fs/tree/computed_path.h"
#include "store/base/file.h"
#include "store/read/history.h"
#include "store/read/summary.h"

static Source *open_rows(void *data, GError **error)
{
    const Computed *computed = data;
    if (computed->kind == COMPUTED_CHANGES || computed->kind == COMPUTED_HISTORY)
        return history_open(
            computed->store, computed->dataset, computed->versions, &computed->selection,
            computed->kind == COMPUTED_CHANGES ? HISTORY_PAIRS : HISTORY_STATES, error);

    g_autoptr(Snapshot) snapshot =
        snapshot_open(computed->store, computed->dataset, computed->number, error);
    if (!snapshot)
        return NULL;
    Source *rows = select_open(snapshot, &computed->selection);
    return computed->kind == COMPUTED_COLUMNS ? summary_open(rows) : rows;
}

int64_t computed_cells(const Computed *computed)
{
    g_autoptr(Snapshot) snapshot =
        snapshot_open(computed->store, computed->dataset, computed->number, NULL);
    if (!snapshot)
        return 0;
    Interval times = computed->selection.times;
    if (computed->kind == COMPUTED_CHANGES &&
        g_array_index(computed->versions, int64_t, 0) == computed->number - 1)
        times = interval_intersect(times, snapshot->version->touched);

    g_autoptr(GPtrArray) segments = snapshot_unshared(snapshot, NULL, times);
    int64_t rows = 0;
    for (size_t i = 0; i < segments->len; i++)
        rows += ((const Segment *)segments->pdata[i])->rows;
    g_autoptr(Schema) needed = selection_needed(&computed->selection, snapshot->version->schema);
    return rows * (int64_t)(needed->count + 1);
}

/* Counting takes a small part of the time that filling a sheet does, only to find it too small. */
static bool check_sheet_size(const Computed *computed, GError **error)
{
    g_autoptr(Source) source = open_rows((void *)computed, error);
    for (int64_t rows = 0; source && xlsx_check_size(source->schema, rows, error);) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return true;
        rows += (int64_t)block->rows;
    }
    return false;
}

static bool write_format(const Computed *computed, int fd, GError **error)
{
    if (computed->kind == COMPUTED_PARQUET)
        return parquet_write(open_rows, (void *)computed, fd, error);
    if (computed->kind == COMPUTED_XLSX && !check_sheet_size(computed, error))
        return false;

    g_autoptr(Source) source = open_rows((void *)computed, error);
    if (!source)
        return false;
    if (computed->kind == COMPUTED_XLSX)
        return xlsx_write_source(source, fd, store_scratch_directory(computed->store), error);
    if (computed->kind == COMPUTED_CHART)
        return chart_write_source(source, fd, error);
    return csv_write_source(source, fd, error);
}

int computed_make(const Computed *computed, int64_t *size, GError **error)
{
    int fd = file_open_scratch(store_scratch_directory(computed->store), error);
    if (fd < 0)
        return -1;

    if (write_format(computed, fd, error)) {
        *size = lseek(fd, 0, SEEK_END);
        return fd;
    }
    close(fd);
    refusal_to_not_found(error);
    return -1;
}

bool computed_write(const Computed *computed, int fd, GError **error)
{
    if (computed->kind != COMPUTED_PARQUET && computed->kind != COMPUTED_XLSX)
        return write_format(computed, fd, error);

    /* These two writers need a file of their own to seek in. */
    int64_t size;
    int made = computed_make(computed, &size, error);
    if (made < 0)
        return false;
    bool copied = file_copy(made, size, fd, error);
    close(made);
    return copied;
}
