#include "store/change/draft/segment_job.h"

#include "store/change/draft/patch.h"
#include "store/db/segment.h"
#include "store/select/snapshot.h"
#include "store/table/cell_print.h"
#include "store/table/interleave.h"
#include "store/table/pairs.h"

/* Patches may grow a segment this far beyond a chunk before it is split. */
static const double FILL_MAX = 1.5;

SegmentJob *segment_job_new(SegmentContext *context, const Segment *segment)
{
    SegmentJob *segment_job = g_new(SegmentJob, 1);
    *segment_job = (SegmentJob){
        .context = context,
        .segment = segment_ref(segment),
        .slices = slices_new(),
        .result = segments_new(),
        .stats = stats_new(context->rule->schema),
    };
    return segment_job;
}

void segment_job_free(void *data)
{
    SegmentJob *segment_job = data;
    segment_unref(segment_job->segment);
    g_array_unref(segment_job->slices);
    g_bytes_unref(segment_job->window);
    g_bytes_unref(segment_job->named);
    g_bytes_unref(segment_job->from);
    g_bytes_unref(segment_job->to);
    g_ptr_array_unref(segment_job->result);
    stats_clear(&segment_job->stats);
    g_clear_error(&segment_job->error);
    g_free(segment_job);
}

static Block *sent_read(const SegmentJob *segment_job, GError **error)
{
    const PatchRule *rule = segment_job->context->rule;
    g_autoptr(GPtrArray) blocks = blocks_new();
    for (size_t i = 0; i < segment_job->slices->len; i++) {
        Block *block = slice_read(slice_at(segment_job->slices, i), rule, error);
        if (!block)
            return NULL;
        g_ptr_array_add(blocks, block);
    }
    return blocks->len ? blocks_interleave(blocks) : block_new(rule->schema->count, 0);
}

static Block *stored_read(const SegmentJob *segment_job, const Schema *schema, GError **error)
{
    g_autoptr(Block) all =
        segment_read(segment_job->context->store, segment_job->segment, schema, NULL, error);
    if (!all)
        return NULL;
    size_t first = segment_job->from ? block_find_key(schema, all, segment_job->from) : 0;
    size_t end = segment_job->to ? block_find_key(schema, all, segment_job->to) : all->rows;
    return block_slice(all, first, end - first);
}

/* Whether only the stored rows with the sent keys matter, and those are few. */
static bool change_is_sparse(const SegmentJob *segment_job, const Block *sent)
{
    const PatchRule *rule = segment_job->context->rule;
    return !segment_job->ranged && !segment_job->named && interval_is_empty(rule->cleared) &&
           !rule->with_dropped && (int64_t)sent->rows * 16 <= segment_job->segment->rows;
}

/*
 * The implied first window takes all earlier rows. Once it is full enough to be cut by series, it
 * gets a start of its own. Otherwise a panel that is filled in backwards would keep rewriting it.
 */
static GBytes *first_part_window(const SegmentJob *segment_job, const Part *part)
{
    if (!segment_job->window)
        return part_window(part, INT64_MAX);
    bool is_implied = !g_bytes_get_size(segment_job->window);
    return is_implied && part->count > 1 && !segment_job->shares_window
               ? key_of_time(part->times.from)
               : g_bytes_ref(segment_job->window);
}

static void result_add_part(SegmentJob *segment_job, const Part *part, const Part *previous)
{
    g_autoptr(GBytes) window =
        previous ? part_window(part, previous->times.to) : first_part_window(segment_job, part);
    part_to_segments(part, window, segment_job->result);
}

static bool bases_write(SegmentJob *segment_job, const Block *stored, const Block *patch,
                        GError **error)
{
    const SegmentContext *context = segment_job->context;
    g_autoptr(Block) rows = stored->rows
                                ? block_overlay(context->rule->schema, stored, patch, false)
                                : block_ref(patch);
    g_autoptr(GPtrArray) parts = parts_new();
    Cutting cutting = segment_job->shares_window ? CUT_BY_SERIES : CUT_WINDOWS;
    if (!parts_add(parts, context->rule->schema, rows, cutting, context->spill, error))
        return false;
    for (size_t i = 0; i < parts->len; i++)
        result_add_part(segment_job, parts->pdata[i], i ? parts->pdata[i - 1] : NULL);
    return true;
}

/* @next has the segment's old layers and its new size. */
static bool base_is_due(const SegmentJob *segment_job, const Segment *next, const Block *patch)
{
    SegmentContext *context = segment_job->context;
    bool may_split = !segment_job->shares_window || !series_range_is_one(next->series);
    size_t base_rows = next->layers[0].rows, patch_rows = patch->rows;
    for (size_t i = 1; i < next->layer_count; i++)
        patch_rows += next->layers[i].rows;
    if (4 * patch->rows >= base_rows || 2 * patch_rows >= base_rows ||
        (may_split && chunk_fill(context->rule->schema, next->rows, next->cell_bytes) > FILL_MAX))
        return true;
    /* Scattered corrections bring many segments here at once, and would make one commit slow. */
    return 4 * patch_rows >= base_rows && atomic_fetch_sub(&context->compactions, 1) > 0;
}

/*
 * With no room for another layer, the newest patches are merged, as far as their sizes are alike.
 */
static bool patch_write(const SegmentContext *context, Segment *next, const Block *patch,
                        GError **error)
{
    const Schema *schema = context->rule->schema;
    g_autoptr(Block) merged = NULL;
    if (next->layer_count == SEGMENT_LAYERS) {
        size_t first = SEGMENT_LAYERS - 1, rows = patch->rows + next->layers[first].rows;
        while (first > 1 && next->layers[first - 1].rows <= rows)
            rows += next->layers[--first].rows;
        g_autoptr(Block) older =
            segment_read_patches(context->store, next, first, schema, NULL, error);
        if (!older)
            return false;
        patch = merged = block_overlay(schema, older, patch, true);
        next->layer_count = first;
    }
    return layer_draft(&next->layers[next->layer_count++], schema, patch, context->spill, error);
}

/* @stored is all the segment's rows, or NULL if finding the patch did not take them. */
static bool state_write(SegmentJob *segment_job, Segment *next, const Block *stored,
                        const Block *patch, GError **error)
{
    SegmentContext *context = segment_job->context;
    const Counts *counts = &segment_job->stats.counts;
    next->rows += counts->added - counts->removed;
    if (!next->rows)
        return true;

    Interval times = block_times(patch);
    bool compacts = patch->rows && base_is_due(segment_job, next, patch);
    bool may_shrink =
        counts->removed && (times.from <= next->times.from || times.to >= next->times.to);
    next->times = interval_join(next->times, times);
    g_autoptr(Segment) narrowed = NULL;
    if (compacts || may_shrink) {
        g_autoptr(Block) all =
            stored ? block_ref(stored) : stored_read(segment_job, context->rule->schema, error);
        if (!all || compacts)
            return all && bases_write(segment_job, all, patch, error);
        g_autoptr(Block) left = block_overlay(context->rule->schema, all, patch, false);
        /* Its range must not go on naming a deleted series, which a prune could never erase. */
        g_auto(SeriesRange) series = series_range_of(context->rule->schema, left);
        if (next->series.last)
            next = narrowed = segment_copy(next, next->window, series);
        next->times = block_times(left);
    }
    g_ptr_array_add(segment_job->result, segment_ref(next));
    return !patch->rows || patch_write(context, next, patch, error);
}

/* Whether the stored rows must be read to find the patch. */
static bool stored_matters(const SegmentJob *segment_job)
{
    const PatchRule *rule = segment_job->context->rule;
    Interval reach = rule->cleared;
    for (size_t i = 0; i < segment_job->slices->len; i++)
        reach = interval_join(reach, slice_times(slice_at(segment_job->slices, i)));
    return segment_job->segment->rows &&
           (segment_job->ranged || segment_job->named || rule->with_dropped ||
            interval_overlaps(reach, segment_job->segment->times));
}

/* The cases in which nothing has to be decoded. */
static bool revise_unread(SegmentJob *segment_job)
{
    const Segment *segment = segment_job->segment;
    const PatchRule *rule = segment_job->context->rule;
    const Interval cleared = rule->series || rule->scoped ? INTERVAL_NONE : rule->cleared;
    PatchStats *stats = &segment_job->stats;
    if (!segment_job->slices->len && segment->rows && cleared.from <= segment->times.from &&
        cleared.to >= segment->times.to) {
        stats->counts.removed = segment->rows;
        stats->touched = segment->times;
        segment_job->replaces = true;
        return true;
    }

    const PartSlice *slice = (const PartSlice *)segment_job->slices->data;
    if (segment->rows || segment_job->slices->len != 1 || slice->block ||
        !segment_job->context->adopts)
        return false;
    stats->counts.added = slice->part->rows;
    stats->touched = slice->part->times;
    result_add_part(segment_job, slice->part, NULL);
    return true;
}

/* Rows that are laid over a damaged chunk could never be read. */
static bool layers_check(const SegmentJob *segment_job, GError **error)
{
    const SegmentContext *context = segment_job->context;
    g_autoptr(Block) none =
        segment_read(context->store, segment_job->segment, context->rule->schema,
                     &(RowFilter){.checks_all = true}, error);
    return none;
}

/* By column: whether its text gives way to what is sent, even to an empty cell. */
static bool *texts_overwritten(const PatchRule *rule)
{
    const Schema *schema = rule->schema;
    bool *overwritten = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        overwritten[i] = schema->columns[i].type == TYPE_TEXT && !schema_is_key(schema, i) &&
                         rule_erases(rule, i);
    return overwritten;
}

/*
 * The stored rows that have a key of @sent, for patch_make() alone: text that it will overwrite
 * whatever it is may be a placeholder. Fails on any damage to the segment.
 */
static Block *segment_read_for_patch(Store *store, const Segment *segment, const PatchRule *rule,
                                     const Block *sent, GError **error)
{
    g_autofree Interval *times = g_new(Interval, sent->rows + 1);
    g_autofree bool *overwritten = texts_overwritten(rule);
    RowFilter filter = {times, 0, sent, .checks_all = true, .allows_placeholders = overwritten};
    for (size_t row = 0; row < sent->rows; row++)
        if (!row || sent->times[row] != sent->times[row - 1])
            times[filter.count++] = interval_at(sent->times[row]);

    g_autoptr(Block) stored = segment_read(store, segment, rule->schema, &filter, error);
    if (!stored || !patch_needs_true_text(rule, stored, sent))
        return g_steal_pointer(&stored);
    filter.allows_placeholders = NULL;
    return segment_read(store, segment, rule->schema, &filter, error);
}

/* A copy of the segment whose range of series holds those of @patch too. */
static Segment *segment_for_patch(const SegmentJob *segment_job, const Block *patch)
{
    const Segment *segment = segment_job->segment;
    g_auto(SeriesRange) series = series_range_copy(segment->series);
    if (segment_job->stats.counts.added) {
        g_auto(SeriesRange) added = series_range_of(segment_job->context->rule->schema, patch);
        series_range_join(&series, added);
    }
    return segment_copy(segment, segment->window, series);
}

static bool revise(SegmentJob *segment_job, GError **error)
{
    const PatchRule *rule = segment_job->context->rule;
    bool reads = stored_matters(segment_job);
    g_autoptr(Block) sent = sent_read(segment_job, error);
    if (!sent || (!reads && sent->rows && !layers_check(segment_job, error)))
        return false;
    const Schema *view = rule->with_dropped ? rule->with_dropped : rule->schema;
    bool sparse = change_is_sparse(segment_job, sent);
    g_autoptr(Block) old = !reads ? block_new(view->count, 0)
                           : sparse
                               ? segment_read_for_patch(segment_job->context->store,
                                                        segment_job->segment, rule, sent, error)
                               : stored_read(segment_job, view, error);
    if (!old)
        return false;
    g_autofree int *kept = rule->with_dropped ? schema_pair(rule->schema, view) : NULL;
    g_autoptr(Block) stored = kept ? block_arrange(old, kept, sent->count) : block_ref(old);

    int64_t cell_bytes = rule->with_dropped ? block_cell_bytes(stored, 0, stored->rows)
                                            : segment_job->segment->cell_bytes;
    size_t named_rows =
        segment_job->named ? block_find_key(rule->schema, stored, segment_job->named) : 0;
    g_autoptr(Block) patch =
        patch_make(rule, old, sent, named_rows, &segment_job->stats, &cell_bytes);
    if (segment_job->stats.clash_count)
        return true;

    if (segment_job->ranged) {
        segment_job->replaces = !segment_job->from;
        return bases_write(segment_job, stored, patch, error);
    }
    segment_job->replaces = patch->rows || cell_bytes != segment_job->segment->cell_bytes;
    if (!segment_job->replaces)
        return true;
    g_autoptr(Segment) next = segment_for_patch(segment_job, patch);
    next->cell_bytes = cell_bytes;
    return state_write(segment_job, next, reads && !sparse ? stored : NULL, patch, error);
}

void segment_job_run(void *data)
{
    SegmentJob *segment_job = data;
    if (!revise_unread(segment_job))
        revise(segment_job, &segment_job->error);
    g_array_set_size(segment_job->slices, 0);
}
