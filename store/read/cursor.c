#include "store/read/cursor.h"

#include "store/base/workers.h"

typedef struct {
    Source source;
    Store *store;
    GPtrArray *segments;
    size_t next_segment;
    Interval times;
    JobQueue *queue;
} Cursor;

typedef struct {
    const Cursor *cursor;
    const Segment *segment;
    Block *block;
    GError *error;
} ReadJob;

static void read_job_run(void *data)
{
    ReadJob *job = data;
    const Cursor *cursor = job->cursor;
    job->block = segment_read(cursor->store, job->segment, cursor->source.schema,
                              &(TimeFilter){&cursor->times, 1}, &job->error);
}

static void read_job_free(void *data)
{
    ReadJob *job = data;
    block_unref(job->block);
    g_clear_error(&job->error);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadJob, read_job_free)

static bool cursor_next(Source *source, Block **block, GError **error)
{
    Cursor *cursor = (Cursor *)source;
    while (!*block) {
        while (cursor->next_segment < cursor->segments->len && !job_queue_is_full(cursor->queue)) {
            ReadJob job = {.cursor = cursor,
                           .segment = cursor->segments->pdata[cursor->next_segment++]};
            if (interval_overlaps(job.segment->times, cursor->times))
                job_queue_push(cursor->queue, g_memdup2(&job, sizeof job));
        }
        g_autoptr(ReadJob) job = job_queue_pop(cursor->queue);
        if (!job)
            return true;
        if (!error_pass(error, &job->error))
            return false;
        if (job->block->rows)
            *block = g_steal_pointer(&job->block);
    }
    return true;
}

static void cursor_free(Source *source)
{
    Cursor *cursor = (Cursor *)source;
    job_queue_free(cursor->queue);
    g_ptr_array_unref(cursor->segments);
    g_free(cursor);
}

Source *cursor_over(Store *store, GPtrArray *segments, Interval times, const Schema *view)
{
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){
        .source = {.schema = schema_ref(view), .next = cursor_next, .free = cursor_free},
        .store = store,
        .segments = g_ptr_array_ref(segments),
        .times = times,
        .queue = job_queue_new(read_job_run, read_job_free),
    };
    return &cursor->source;
}

Source *cursor_open(const Snapshot *snapshot, Interval times, const Schema *view)
{
    return cursor_over(snapshot->store, snapshot->segments, times,
                       view ? view : snapshot->version->schema);
}
