/*
 * A column's pages can only be read in order, so each job fills some columns of the next block,
 * while the caller works on the last one. A column with much text stops early. The block then ends
 * there, and what the other columns have beyond that starts the next.
 */
#include "store/input/parquet/scan.h"

#include "store/base/workers.h"
#include "store/input/parquet/cursor.h"
#include "store/input/split/faults.h"

enum {
    JOBS_MAX = 12,
    JOB_CELLS_MIN = 16384,
    TEXT_BYTES = 2 * BLOCK_BYTES, /* of a block, shared evenly by the columns that can have text */
    JOB_TEXT_BYTES_MAX = 4 * LIMIT_ROW_BYTES,
};

typedef struct {
    ColumnCursor cursor; /* it has no leaf if the column is not in the file */
    size_t filled;
} ScanColumn;

typedef struct {
    Source source;
    const Footer *footer;
    const Frame *frame;
    PageFile file;
    Wire groups;
    ColumnChunk *chunks;
    ScanColumn *columns;
    size_t column_text_bytes;
    JobQueue *queue;

    Block *block;      /* being filled, or NULL */
    bool is_filling;   /* its jobs have been started */
    size_t wanted;     /* rows of it that the jobs are to reach */
    int64_t rows_done; /* before it */
    int64_t group_end; /* the rows up to the end of this group */
} Scan;

typedef struct {
    const Scan *scan;
    size_t first, end;
    GError *error;
    size_t failed; /* the column */
} ScanJob;

static bool refuse_long_row(GError **error)
{
    return fail(error, ERROR_REFUSED, "the row is longer than the limit of %d MiB",
                LIMIT_ROW_BYTES >> 20);
}

static void job_run(void *data)
{
    ScanJob *job = data;
    const Scan *scan = job->scan;
    size_t text_bytes = 0;
    for (size_t i = job->first; i < job->end && !job->error; i++) {
        ScanColumn *column = &scan->columns[i];
        Vector *vector = &scan->block->columns[i];
        job->failed = i;
        if (!column->cursor.leaf)
            vector_clear(vector, column->filled = scan->wanted);
        else if (column_cursor_read(&column->cursor, vector, &column->filled, scan->wanted,
                                    scan->column_text_bytes, &job->error) &&
                 (text_bytes += vector->text_bytes) > JOB_TEXT_BYTES_MAX)
            refuse_long_row(&job->error);
    }
}

static void job_free(void *data)
{
    g_clear_error(&((ScanJob *)data)->error);
    g_free(data);
}

static bool job_take(void *data, G_GNUC_UNUSED void *unused, GError **error)
{
    ScanJob *job = data;
    const Scan *scan = job->scan;
    if (!error_is(job->error, ERROR_REFUSED))
        return error_pass(error, &job->error);
    const ScanColumn *column = &scan->columns[job->failed];
    g_auto(Faults) faults = {0};
    faults_add(&faults, scan->rows_done + (int64_t)column->filled + 1, column->cursor.leaf->path,
               NO_CELL, "%s", job->error->message);
    return faults_check(&faults, scan->frame->name, error);
}

static bool group_next(Scan *scan, GError **error)
{
    int64_t rows;
    if (!footer_next_group(scan->footer, &scan->groups, scan->chunks, &rows, error))
        return false;
    scan->group_end += rows;
    for (size_t i = 0; i < scan->frame->columns->len; i++) {
        int field = frame_column(scan->frame, i)->field;
        if (field != FRAME_RANGE)
            column_cursor_start(&scan->columns[i].cursor, &scan->chunks[field]);
    }
    return true;
}

static size_t rows_ready(const Scan *scan)
{
    size_t ready = scan->wanted;
    for (size_t i = 0; i < scan->frame->columns->len; i++)
        ready = MIN(ready, scan->columns[i].filled);
    return ready;
}

static Block *block_start(const Scan *scan)
{
    size_t count = scan->frame->columns->len;
    return block_new(count,
                     MIN((int64_t)block_row_limit(count), scan->frame->rows - scan->rows_done));
}

/* Sets the jobs to fill the block, as far as one row group reaches. There are rows left. */
static bool jobs_start(Scan *scan, GError **error)
{
    size_t count = scan->frame->columns->len, ready = rows_ready(scan);
    while (scan->group_end == scan->rows_done + (int64_t)ready) {
        if (!group_next(scan, error))
            return false;
    }
    scan->block = scan->block ?: block_start(scan);
    scan->wanted = MIN((int64_t)scan->block->capacity, scan->group_end - scan->rows_done);
    size_t jobs = CLAMP((scan->wanted - ready) * count / JOB_CELLS_MIN, 1, MIN(count, JOBS_MAX));
    for (size_t i = 0; i < jobs; i++) {
        ScanJob *job = g_new(ScanJob, 1);
        *job = (ScanJob){scan, count * i / jobs, .end = count * (i + 1) / jobs};
        job_queue_push(scan->queue, job);
    }
    return true;
}

/* Hands over the block's first @rows rows, and keeps any later cells. */
static Block *block_finish(Scan *scan, size_t rows)
{
    Block *block = g_steal_pointer(&scan->block);
    block->rows = rows;
    scan->rows_done += (int64_t)rows;
    if (rows < scan->wanted)
        scan->block = block_start(scan);
    scan->wanted -= rows;
    for (size_t i = 0; i < block->count; i++) {
        size_t left = scan->columns[i].filled -= rows;
        if (left)
            vector_append(&scan->block->columns[i], 0, &block->columns[i], rows, left);
    }
    return block;
}

static bool scan_next(Source *source, Block **block, GError **error)
{
    Scan *scan = (Scan *)source;
    if (scan->rows_done == scan->frame->rows)
        return true;
    size_t ready;
    do {
        if ((!scan->is_filling && !jobs_start(scan, error)) ||
            !job_queue_drain(scan->queue, true, job_take, NULL, error))
            return false;
        scan->is_filling = false;
        ready = rows_ready(scan);
    } while (ready == scan->wanted && ready < scan->block->capacity);
    g_autoptr(Block) finished = block_finish(scan, ready);
    scan->is_filling = scan->rows_done < scan->frame->rows;
    if (scan->is_filling && !jobs_start(scan, error))
        return false;
    *block = g_steal_pointer(&finished);
    return true;
}

static void scan_free(Source *source)
{
    Scan *scan = (Scan *)source;
    job_queue_free(scan->queue);
    for (size_t i = 0; i < scan->frame->columns->len; i++)
        column_cursor_clear(&scan->columns[i].cursor);
    shelf_free(scan->file.shelf);
    block_unref(scan->block);
    g_free(scan->columns);
    g_free(scan->chunks);
    g_free(scan);
}

Source *scan_open(int fd, const Footer *footer, const Frame *frame, const char *scratch_directory)
{
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.source = {.next = scan_next, .free = scan_free},
                   .footer = footer,
                   .frame = frame,
                   .file = {fd, footer->offset, shelf_new(scratch_directory)},
                   .groups = thrift_elements(footer->file.at[FILE_GROUPS]),
                   .chunks = g_new(ColumnChunk, footer->leaf_count),
                   .columns = g_new0(ScanColumn, frame->columns->len),
                   .queue = job_queue_new(job_run, job_free)};
    size_t with_text = 0;
    for (size_t i = 0; i < frame->columns->len; i++) {
        const FrameColumn *column = frame_column(frame, i);
        const Leaf *leaf = column->field == FRAME_RANGE ? NULL : &footer->leaves[column->field];
        scan->columns[i].cursor =
            (ColumnCursor){&scan->file, leaf, column->type, .convert = frame_column_reader(column)};
        with_text += leaf && leaf->stored >= STORED_BYTES;
    }
    scan->column_text_bytes = TEXT_BYTES / MAX(with_text, 1);
    return &scan->source;
}
