#include "store/change/draft/apply.h"

#include "store/base/progress.h"
#include "store/change/batch/by_key.h"
#include "store/change/draft/segment_job.h"
#include "store/change/intake/scope.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"

enum {
    COMPACTIONS_PER_COMMIT = 4,
    /* Enough for a snapshot whose parts do not line up with the segments. */
    SLICES_PER_SEGMENT_JOB = 3,
};

typedef struct {
    Draft *draft;
    const Batch *batch;
    SegmentContext context;
    MergeStats *stats;
    JobQueue *queue;
    GPtrArray *listed; /* the draft's segments, if it has its own; else the parent's are sought */

    size_t part;   /* the first that has rows left */
    Block *block;  /* that part, if it was decoded, */
    size_t row;    /* and its first row that is left */
    GBytes *named; /* the end of the last key that was handed out */
} Walk;

static void walk_clear(Walk *walk)
{
    job_queue_free(walk->queue);
    g_clear_pointer(&walk->listed, g_ptr_array_unref);
    block_unref(walk->block);
    g_bytes_unref(walk->named);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

/* How many of the listed segments start at or before @key. */
static size_t listed_up_to(const GPtrArray *listed, GBytes *key)
{
    size_t low = 0, high = listed->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (g_bytes_compare(((Segment *)listed->pdata[middle])->start, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Segment *walk_segment_at(const Walk *walk, GBytes *key, GError **error)
{
    if (!walk->listed)
        return segment_at(walk->draft->store, walk->draft->parent, key, error);
    size_t count = listed_up_to(walk->listed, key);
    return count ? segment_ref(walk->listed->pdata[count - 1]) : segment_new(NULL);
}

static bool walk_segment_next(const Walk *walk, const Segment *segment, Segment **next,
                              GError **error)
{
    if (!walk->listed)
        return segment_next(walk->draft->store, walk->draft->parent, segment, next, error);
    size_t count = listed_up_to(walk->listed, segment->start);
    *next = count < walk->listed->len ? segment_ref(walk->listed->pdata[count]) : NULL;
    return true;
}

/* The key of the first row that is left, or NULL. */
static GBytes *walk_next_key(const Walk *walk)
{
    if (walk->part == walk->batch->parts->len)
        return NULL;
    if (walk->block)
        return key_encode(walk->context.rule->schema, walk->block, walk->row, KEY_EXACT);
    return g_bytes_ref(((Part *)walk->batch->parts->pdata[walk->part])->first);
}

/* Hands out the rows before the key @end, which is NULL for all that are left. */
static GArray *walk_take(Walk *walk, GBytes *end, GError **error)
{
    const Schema *schema = walk->context.rule->schema;
    g_autoptr(GArray) slices = slices_new();
    for (; walk->part < walk->batch->parts->len; walk->part++) {
        const Part *part = walk->batch->parts->pdata[walk->part];
        if (end && g_bytes_compare(part->first, end) >= 0)
            break;
        if (!walk->block && (!end || g_bytes_compare(part->last, end) < 0)) {
            g_array_append_vals(slices, &(PartSlice){part, NULL}, 1);
            continue;
        }
        if (!walk->block &&
            !(walk->block = part_read(part, schema, walk->context.rule->column_sets, error)))
            return NULL;

        size_t stop = end ? block_find_key(schema, walk->block, end) : walk->block->rows;
        if (stop > walk->row)
            g_array_append_vals(
                slices, &(PartSlice){part, block_slice(walk->block, walk->row, stop - walk->row)},
                1);
        walk->row = stop;
        if (stop < walk->block->rows)
            break;
        g_clear_pointer(&walk->block, block_unref);
        walk->row = 0;
    }
    return g_steal_pointer(&slices);
}

static GBytes *slice_first_key(const PartSlice *slice, const Schema *schema)
{
    return slice->block ? key_encode(schema, slice->block, 0, KEY_EXACT)
                        : g_bytes_ref(slice->part->first);
}

static GBytes *slice_last_group_end(const PartSlice *slice, const Schema *schema)
{
    g_autoptr(GBytes) group =
        slice->block ? key_encode(schema, slice->block, slice->block->rows - 1, KEY_GROUP_START)
                     : g_bytes_ref(slice->part->last_group);
    return key_group_end(group);
}

static bool walk_take_in(void *job, void *data, GError **error)
{
    SegmentJob *segment_job = job;
    Walk *walk = data;
    if (!error_pass(error, &segment_job->error))
        return false;
    if (segment_job->replaces)
        draft_retire(walk->draft, segment_job->segment);
    for (size_t i = 0; i < segment_job->result->len; i++)
        draft_add(walk->draft, segment_job->result->pdata[i]);
    stats_move(walk->stats, &segment_job->stats, walk->context.rule->schema);
    return true;
}

static void segment_job_take(SegmentJob *segment_job, GArray *slices, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        PartSlice *slice = &g_array_index(slices, PartSlice, i);
        PartSlice copy = {slice->part, slice->block ? block_ref(slice->block) : NULL};
        g_array_append_val(segment_job->slices, copy);
    }
}

/* How many of the slices belong with the segment's rows. The rest start segments of their own. */
static size_t slices_joining(const GArray *slices, const Segment *segment, const Schema *schema)
{
    int64_t rows = segment->rows, cell_bytes = segment->cell_bytes;
    size_t overlapping = 0;
    for (size_t i = 0; i < slices->len; i++) {
        const PartSlice *slice = &g_array_index(slices, PartSlice, i);
        int64_t slice_rows = slice->block ? (int64_t)slice->block->rows : slice->part->layer.rows;
        rows += slice_rows;
        cell_bytes += slice->part->cell_bytes * slice_rows / slice->part->layer.rows;
        overlapping += slice_times(slice).from < segment->times.to;
    }
    if (chunk_fill(schema, rows, cell_bytes) <= 1)
        return slices->len;
    return segment->rows ? overlapping : 1;
}

/* Takes @segment_job. */
static bool walk_submit(Walk *walk, SegmentJob *segment_job, GError **error)
{
    job_queue_push(walk->queue, segment_job);
    return job_queue_drain(walk->queue, false, walk_take_in, walk, error);
}

/* The job of the range of @segment that begins with share @index of the @joining. */
static SegmentJob *segment_job_of_range(Walk *walk, const Segment *segment, GArray *slices,
                                        size_t index, size_t joining)
{
    const Schema *schema = walk->context.rule->schema;
    const PartSlice *slice = &g_array_index(slices, PartSlice, index);
    bool has_end = index + 1 < joining;
    bool before_stored = index && has_end && slice_times(slice + 1).from < segment->times.from;
    g_autoptr(Segment) nothing = segment_new(NULL);

    SegmentJob *segment_job =
        segment_job_new(&walk->context, index >= joining || before_stored ? nothing : segment);
    segment_job_take(segment_job, slices, index, index + 1);
    segment_job->ranged = true;
    segment_job->from = index || !joining ? slice_first_key(slice, schema) : NULL;
    segment_job->to = has_end ? slice_first_key(slice + 1, schema) : NULL;
    return segment_job;
}

/* @named is the end of a key that was sent before, if this segment starts within that key. */
static bool walk_revise(Walk *walk, const Segment *segment, GArray *slices, GBytes *named,
                        GError **error)
{
    size_t joining = slices_joining(slices, segment, walk->context.rule->schema), index = 0;
    if (joining <= SLICES_PER_SEGMENT_JOB) {
        SegmentJob *segment_job = segment_job_new(&walk->context, segment);
        segment_job_take(segment_job, slices, 0, joining);
        segment_job->named = named ? g_bytes_ref(named) : NULL;
        if (!walk_submit(walk, segment_job, error))
            return false;
        index = joining;
    }
    for (; index < slices->len; index++) {
        SegmentJob *segment_job = segment_job_of_range(walk, segment, slices, index, joining);
        segment_job->named = named && !index ? g_bytes_ref(named) : NULL;
        if (!walk_submit(walk, segment_job, error))
            return false;
    }
    return true;
}

static bool walk_key_goes_on(const Walk *walk, const Segment *segment)
{
    return walk->named && g_bytes_compare(segment->start, walk->named) < 0;
}

/* Revises @segment, and sets @following to the next one that needs it, or NULL. */
static bool walk_step(Walk *walk, const Segment *segment, Segment **following, GError **error)
{
    const MergeRule *rule = walk->context.rule;
    g_autoptr(Segment) next = NULL;
    if (!walk_segment_next(walk, segment, &next, error))
        return false;
    g_autoptr(GArray) slices = walk_take(walk, next ? next->start : NULL, error);
    if (!slices || !walk_revise(walk, segment, slices,
                                walk_key_goes_on(walk, segment) ? walk->named : NULL, error))
        return false;
    if (slices->len && rule->whole_keys) {
        g_bytes_unref(walk->named);
        walk->named =
            slice_last_group_end(&g_array_index(slices, PartSlice, slices->len - 1), rule->schema);
    }
    progress_report("Merging", (int64_t)walk->part, walk->batch->parts->len);

    if (next && (walk_key_goes_on(walk, next) || next->times.from < rule->cleared.to)) {
        *following = g_steal_pointer(&next);
        return true;
    }
    g_autoptr(GBytes) key = walk_next_key(walk);
    *following = key ? walk_segment_at(walk, key, error) : NULL;
    return !key || *following;
}

static bool walk_run(Walk *walk, GError **error)
{
    Interval cleared = walk->context.rule->cleared;
    if (!walk->draft->parent || g_tree_nnodes(walk->draft->states))
        if (!(walk->listed = draft_segments(walk->draft, error)))
            return false;

    /* What is sent lies within what is cleared, if anything is. */
    g_autoptr(GBytes) key =
        interval_is_empty(cleared) ? walk_next_key(walk) : key_of_time(cleared.from);
    if (!key)
        return true;
    g_autoptr(Segment) segment = walk_segment_at(walk, key, error);
    if (!segment)
        return false;
    while (segment) {
        g_autoptr(Segment) current = g_steal_pointer(&segment);
        if (!walk_step(walk, current, &segment, error))
            return false;
        if (segment && g_bytes_compare(segment->start, current->start) <= 0)
            return fail(error, ERROR_DAMAGED, "the records of the segments are out of order");
    }
    return job_queue_drain(walk->queue, true, walk_take_in, walk, error);
}

/* The batch's column sets, with the column i of each at @in_batch[i]. Narrows @sent to all of them.
 */
static GPtrArray *column_sets_arrange(const Batch *batch, const int *in_batch, size_t count,
                                      bool *sent)
{
    GPtrArray *sets = g_ptr_array_new_with_free_func(g_free);
    for (size_t set = 0; set < batch->column_sets->len; set++) {
        const bool *has = batch->column_sets->pdata[set];
        bool *arranged = g_new(bool, count + 1);
        for (size_t i = 0; i < count; i++) {
            arranged[i] = in_batch[i] >= 0 && has[in_batch[i]];
            sent[i] &= arranged[i];
        }
        g_ptr_array_add(sets, arranged);
    }
    return sets;
}

bool draft_merge(Draft *draft, const Batch *batch, const Schema *schema, Effect effect,
                 MergeStats *stats, GError **error)
{
    const Schema *old = draft->schema ? draft->schema : schema;
    g_autofree int *in_batch = schema_map(schema, batch->schema);
    g_autofree int *in_old = schema_map(schema, old);
    g_autofree bool *sent = g_new(bool, schema->count + 1);
    g_autofree bool *numeric = g_new(bool, schema->count + 1);
    size_t kept = 0;
    for (size_t i = 0; i < schema->count; i++) {
        sent[i] = in_batch[i] >= 0;
        numeric[i] = !batch->edits && schema->columns[i].type == TYPE_NUMBER && in_old[i] >= 0 &&
                     old->columns[in_old[i]].type == TYPE_NUMBER;
        kept += in_old[i] >= 0;
    }
    g_autoptr(Schema) with_dropped = kept < old->count ? diff_schema(old, schema) : NULL;
    g_autoptr(GPtrArray) column_sets =
        batch->column_sets && effect.cells == CELLS_SENT
            ? column_sets_arrange(batch, in_batch, schema->count, sent)
            : NULL;
    g_autofree bool *scoped = scope_columns(effect.scope, schema);
    Rounding rounding = {.batch = batch, .schema = schema};
    const MergeRule rule = {
        .schema = schema,
        .cells = effect.cells,
        .cleared = interval_is_empty(effect.cleared) ? INTERVAL_NONE : effect.cleared,
        .series = effect.scope && effect.scope->conditions->len ? effect.scope->conditions : NULL,
        .scoped = scoped,
        .whole_keys = !batch->edits,
        .sent = sent,
        .column_sets = column_sets,
        .numeric = numeric,
        .rounding = effect.may_be_rounded ? &rounding : NULL,
        .with_dropped = with_dropped,
    };
    g_auto(Walk) walk = {
        .draft = draft,
        .batch = batch,
        .context = {draft->store, &rule, batch->spill, !batch->edits && effect.cells != CELLS_NONE,
                    COMPACTIONS_PER_COMMIT},
        .stats = stats,
        .queue = job_queue_new(segment_job_run, segment_job_free),
    };
    if (!walk_run(&walk, error))
        return false;

    draft->counts = stats->counts;
    draft->touched = with_dropped ? INTERVAL_ALL : interval_join(draft->touched, stats->touched);
    draft->resent = stats->resent;
    draft_set_schema(draft, schema);
    return true;
}

Batch *draft_pick_new_rows(const Draft *draft, const Batch *batch, GError **error)
{
    const GPtrArray *parts = batch->parts;
    Interval times = interval_join(((Part *)parts->pdata[0])->times,
                                   ((Part *)parts->pdata[parts->len - 1])->times);
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return NULL;
    g_autoptr(Schema) view = batch_key_view(batch);
    g_autoptr(Source) stored = cursor_over(draft->store, segments, times, view);
    return batch_pick_by_key(batch, stored, false, error);
}
