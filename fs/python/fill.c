/*
 * A block's first row is known once all before it are decoded. They started earlier, so they mostly
 * are. If not, its job does not wait: the job that closes the gap converts that block too.
 */
#include "fs/python/fill.h"

#include "fs/python/pages.h"
#include "store/base/vectorize.h"
#include "store/base/workers.h"
#include "store/output/arrow/batch.h"
#include "store/output/values/convert.h"

typedef struct Job Job;

typedef struct {
    FrameFill *fill;
    pthread_mutex_t lock; /* guards these, the fill's rows, and each job's last two */
    Job *unplaced, *last;
} Chain;

struct Job {
    Chain *chain;
    DeferredBlock rows;
    Filled *filled;
    GError *error;
    bool is_decoded;
    Job *next;
};

void filled_free(Filled *filled)
{
    for (BlockTexts *texts = filled->texts; texts < filled->texts + filled->count; texts++) {
        arrow_array_clear(&texts->array);
        distinct_clear(&texts->distinct);
        g_free(texts->codes);
    }
    g_clear_pointer(&filled->block, block_unref);
    g_free(filled);
}

VECTORIZED static void nulls_mark(const uint8_t *restrict forms, size_t rows,
                                  uint8_t *restrict nulls)
{
    for (size_t row = 0; row < rows; row++)
        nulls[row] = forms[row] == FORM_EMPTY;
}

static bool target_fill(Target *target, const Filled *filled, BlockTexts *texts)
{
    const ArrowField *field = &target->field;
    const Block *block = filled->block;
    if (target->nulls && field->column != ARROW_TIME_COLUMN &&
        memchr(block->columns[field->column].forms, FORM_EMPTY, block->rows)) {
        nulls_mark(block->columns[field->column].forms, block->rows, target->nulls + filled->first);
        target->has_nulls = true;
    }
    if (field->kind != ARROW_TEXT)
        return arrow_field_convert(field, block, target->values + filled->first * field->width);
    if (target->as_arrow)
        return arrow_array_of(field, block, &texts->array);
    texts->codes = g_new(int32_t, block->rows);
    texts->distinct =
        vector_find_distinct(&block->columns[field->column], block->rows, texts->codes);
    return true;
}

static void job_convert(Job *job)
{
    FrameFill *fill = job->chain->fill;
    Filled *filled = job->filled;
    if (filled->first + filled->rows > fill->capacity) {
        error_set(&job->error, ERROR_DAMAGED, "the version has more rows than it lists");
        return;
    }
    bool lends_text = false;
    for (size_t i = 0; filled->rows && i < fill->count && !fill->misfits; i++) {
        if (!target_fill(&fill->targets[i], filled, &filled->texts[i]))
            fill->misfits = true;
        lends_text |= filled->texts[i].codes != NULL;
    }
    if (!lends_text)
        g_clear_pointer(&filled->block, block_unref);
}

/* Jobs start and are freed in order, so those after @data outlive this call. */
static void job_run(void *data)
{
    Job *job = data;
    Chain *chain = job->chain;
    if (!(job->filled->block = deferred_resolve(&job->rows, &job->error)))
        return;
    job->filled->rows = job->filled->block->rows;

    size_t placed = 0;
    pthread_mutex_lock(&chain->lock);
    job->is_decoded = true;
    for (Job *next; (next = chain->unplaced) && next->is_decoded; chain->unplaced = next->next) {
        next->filled->first = chain->fill->rows;
        chain->fill->rows += next->filled->rows;
        placed++;
    }
    pthread_mutex_unlock(&chain->lock);
    for (; placed--; job = placed ? job->next : NULL)
        job_convert(job);
}

static void job_free(void *data)
{
    Job *job = data;
    deferred_clear(&job->rows);
    g_clear_pointer(&job->filled, filled_free);
    g_clear_error(&job->error);
    g_free(job);
}

static Job *job_add(Chain *chain, DeferredBlock rows)
{
    size_t count = chain->fill->count;
    Job *job = g_new(Job, 1);
    *job = (Job){chain, rows, .filled = g_malloc0(sizeof(Filled) + count * sizeof(BlockTexts))};
    job->filled->count = count;
    pthread_mutex_lock(&chain->lock);
    *(chain->unplaced ? &chain->last->next : &chain->unplaced) = job;
    chain->last = job;
    pthread_mutex_unlock(&chain->lock);
    return job;
}

static bool job_take(void *done, void *data, GError **error)
{
    Job *job = done;
    FrameFill *fill = data;
    if (!error_pass(error, &job->error) || fill->misfits)
        return false;
    return !job->filled->rows || fill->take(g_steal_pointer(&job->filled), fill->data, error);
}

static bool chain_run(Chain *chain, Source *source, GError **error)
{
    g_autoptr(JobQueue) queue = job_queue_new(job_run, job_free);
    for (DeferredBlock rows; source_defer(source, &rows, error);) {
        if (rows.source)
            job_queue_push(queue, job_add(chain, rows));
        if (!job_queue_drain(queue, !rows.source, job_take, chain->fill, error))
            return false;
        if (!rows.source)
            return true;
    }
    return false;
}

static void page_touch(void *page)
{
    *(volatile char *)page = 0;
}

static void page_keep(G_GNUC_UNUSED void *page)
{
}

static bool page_take(G_GNUC_UNUSED void *page, G_GNUC_UNUSED void *data,
                      G_GNUC_UNUSED GError **error)
{
    return true;
}

/* Two cores that first write to one huge page together both clear it. So each gets its own. */
static bool pages_touch(const FrameFill *fill, GError **error)
{
    g_autoptr(JobQueue) queue = job_queue_new(page_touch, page_keep);
    for (const Target *target = fill->targets; target < fill->targets + fill->count; target++) {
        size_t bytes = target->values ? fill->capacity * target->field.width : 0;
        for (size_t at = -(uintptr_t)target->values % HUGE_PAGE_BYTES; at < bytes;
             at += HUGE_PAGE_BYTES) {
            job_queue_push(queue, target->values + at);
            if (!job_queue_drain(queue, false, page_take, NULL, error))
                return false;
        }
    }
    return job_queue_drain(queue, true, page_take, NULL, error);
}

bool fill_run(FrameFill *fill, Source *source, GError **error)
{
    Chain chain = {fill, .lock = PTHREAD_MUTEX_INITIALIZER};
    g_autoptr(GError) cause = NULL;
    if (pages_touch(fill, &cause))
        chain_run(&chain, source, &cause);
    return error_pass(error, &cause);
}
