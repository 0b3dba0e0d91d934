#include "store/select/cursor.h"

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
    DeferredBlock deferred;
    Block *block;
    GError *error;
} ReadJob;

static const void *cursor_reserve(Source *source)
{
    Cursor *cursor = (Cursor *)source;
    while (cursor->next_segment < cursor->segments->len) {
        const Segment *segment = cursor->segments->pdata[cursor->next_segment++];
        if (interval_overlaps(segment->times, cursor->times))
            return segment;
    }
    return NULL;
}

static Block *cursor_make(const Source *source, const void *segment, GError **error)
{
    const Cursor *cursor = (const Cursor *)source;
    return segment_read(cursor->store, segment, source->schema,
                        &(RowFilter){.intervals = &cursor->times, .count = 1}, error);
}

static void read_job_run(void *data)
{
    ReadJob *job = data;
    job->block = deferred_resolve(&job->deferred, &job->error);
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
        ReadJob next = {0};
        while (!job_queue_is_full(cursor->queue) && source_defer(source, &next.deferred, error) &&
               next.deferred.source)
            job_queue_push(cursor->queue, g_memdup2(&next, sizeof next));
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
        .source = {.schema = schema_ref(view),
                   .next = cursor_next,
                   .reserve = cursor_reserve,
                   .make = cursor_make,
                   .free = cursor_free},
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
