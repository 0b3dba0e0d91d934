#include "store/table/source_map.h"

struct SourceMap {
    Source *source; /* NULL once it has ended */
    BlockFunc apply;
    const void *data;
    GDestroyNotify free_result;
    JobQueue *queue;
    size_t ahead, limit;
};

typedef struct {
    const SourceMap *map;
    DeferredBlock rows;
    void *result;
    GError *error;
} MapJob;

static void map_job_run(void *data)
{
    MapJob *job = data;
    g_autoptr(Block) block = deferred_resolve(&job->rows, &job->error);
    if (block && block->rows)
        job->result = job->map->apply(block, job->map->data, &job->error);
}

static void map_job_free(void *data)
{
    MapJob *job = data;
    deferred_clear(&job->rows);
    if (job->result)
        job->map->free_result(job->result);
    g_clear_error(&job->error);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MapJob, map_job_free)

SourceMap *source_map(Source *source, BlockFunc apply, const void *data, GDestroyNotify free_result)
{
    SourceMap *map = g_new(SourceMap, 1);
    *map = (SourceMap){.source = source,
                       .apply = apply,
                       .data = data,
                       .free_result = free_result,
                       .queue = job_queue_new(map_job_run, map_job_free),
                       .limit = SIZE_MAX};
    return map;
}

static void *keep_block(const Block *block, G_GNUC_UNUSED const void *data,
                        G_GNUC_UNUSED GError **error)
{
    return block_ref(block);
}

SourceMap *source_map_blocks(Source *source)
{
    return source_map(source, keep_block, NULL, (GDestroyNotify)block_unref);
}

void source_map_free(SourceMap *map)
{
    job_queue_free(map->queue);
    g_free(map);
}

void source_map_limit(SourceMap *map, size_t blocks)
{
    map->limit = blocks;
}

static bool start_jobs(SourceMap *map, GError **error)
{
    while (map->source && map->ahead < map->limit && !job_queue_is_full(map->queue)) {
        MapJob job = {.map = map};
        if (!source_defer(map->source, &job.rows, error))
            return false;
        if (job.rows.source) {
            job_queue_push(map->queue, g_memdup2(&job, sizeof job));
            map->ahead++;
        } else {
            map->source = NULL;
        }
    }
    return true;
}

bool source_map_next(SourceMap *map, void **result, GError **error)
{
    for (*result = NULL; !*result; map->ahead--) {
        if (!cancel_check(error) || !start_jobs(map, error))
            return false;
        g_autoptr(MapJob) job = job_queue_pop(map->queue);
        if (!job)
            return true;
        if (!error_pass(error, &job->error))
            return false;
        *result = g_steal_pointer(&job->result);
    }
    return true;
}

bool source_map_drain(SourceMap *map, TakeFunc take, void *data, GError **error)
{
    for (void *result; source_map_next(map, &result, error);) {
        if (!result)
            return true;
        bool taken = take(result, data, error);
        map->free_result(result);
        if (!taken)
            break;
    }
    return false;
}
