#include "store/change/draft/walk.h"

#include "store/base/progress.h"
#include "store/change/draft/route.h"
#include "store/select/cursor.h"
#include "store/select/series_test.h"

enum {
    COMPACTIONS_PER_COMMIT = 4,
    /* Enough for a snapshot whose parts do not line up with the segments. */
    SLICES_PER_JOB = 3,
};

typedef struct {
    Draft *draft;
    SegmentContext context;
    SeriesTest cleared_series;
    PatchStats *stats;
    JobQueue *queue;
    GPtrArray *segments;     /* the draft's, before any job */
    GPtrArray *routed_parts; /* which jobs may still need */

    Slicer sent;
    GBytes *named; /* the end of the last key that was handed out */
} Walk;

/* The segments from @first up to @end. The implied first window has none. */
typedef struct {
    size_t first, end;
    GBytes *start, *next; /* lent; NULL for the implied one, and after the last */
    Interval times;
    GBytes *named; /* lent; see window_of() */
} Window;

static void walk_clear(Walk *walk)
{
    job_queue_free(walk->queue);
    series_test_clear(&walk->cleared_series);
    g_clear_pointer(&walk->segments, g_ptr_array_unref);
    g_ptr_array_unref(walk->routed_parts);
    slicer_clear(&walk->sent);
    g_bytes_unref(walk->named);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static Segment *walk_segment(const Walk *walk, size_t index)
{
    return walk->segments->pdata[index];
}

/*
 * Sending a key replaces all its stored rows, and under `duplicates = keep` those may go on into
 * the next window. That one is then visited even if it gets no rows, with the key's end in `named`.
 */
static Window window_of(const Walk *walk, size_t first, size_t end)
{
    Window window = {first,
                     end,
                     first < end ? walk_segment(walk, first)->window : NULL,
                     end < walk->segments->len ? walk_segment(walk, end)->window : NULL,
                     segments_times(walk->segments, first, end),
                     NULL};
    if (window.start && walk->named && g_bytes_compare(window.start, walk->named) < 0)
        window.named = walk->named;
    return window;
}

static Window window_holding(const Walk *walk, GBytes *key)
{
    size_t end = 0;
    for (size_t high = walk->segments->len; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (g_bytes_compare(walk_segment(walk, middle)->window, key) <= 0)
            end = middle + 1;
        else
            high = middle;
    }
    return window_of(walk, end ? segments_window_first(walk->segments, end - 1) : 0, end);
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

/* Takes @job. */
static bool walk_submit(Walk *walk, SegmentJob *job, GError **error)
{
    job_queue_push(walk->queue, job);
    return job_queue_drain(walk->queue, false, walk_take_in, walk, error);
}

static GBytes *bytes_ref(GBytes *bytes)
{
    return bytes ? g_bytes_ref(bytes) : NULL;
}

/* For @segment of @window or, if that is NULL, for rows that meet no stored ones. */
static SegmentJob *job_for(Walk *walk, const Window *window, const Segment *segment)
{
    g_auto(SeriesRange) any = segment ? (SeriesRange){0} : series_range_all();
    g_autoptr(Segment) nothing = segment ? NULL : segment_new(window->start, any);
    SegmentJob *job = segment_job_new(&walk->context, segment ? segment : nothing);
    job->window = g_bytes_ref(job->segment->window);
    job->named = segment ? bytes_ref(window->named) : NULL;
    job->ranged = !segment;
    return job;
}

static void walk_note_named(Walk *walk, const GArray *slices)
{
    const PatchRule *rule = walk->context.rule;
    if (!slices->len || !rule->whole_keys)
        return;
    g_bytes_unref(walk->named);
    walk->named = slice_last_group_end(slice_at(slices, slices->len - 1), rule->schema);
}

/* The slices from @first on lie after all that @window stores, and make windows of their own. */
static bool walk_append(Walk *walk, const Window *window, const GArray *slices, size_t first,
                        GError **error)
{
    for (size_t i = first; i < slices->len; i++) {
        Interval times = slice_times(slice_at(slices, i));
        bool starts_time = !i || slice_times(slice_at(slices, i - 1)).to <= times.from;
        SegmentJob *job = job_for(walk, window, NULL);
        slices_add(job->slices, slice_at(slices, i));
        g_bytes_unref(job->window);
        job->window = starts_time ? key_of_time(times.from) : NULL;
        if (!walk_submit(walk, job, error))
            return false;
    }
    return true;
}

/* How many of the slices belong with the segment's rows. The rest start windows of their own. */
static size_t slices_joining(const GArray *slices, const Segment *segment, const Schema *schema)
{
    int64_t rows = segment->rows, cell_bytes = segment->cell_bytes;
    size_t overlapping = 0;
    for (size_t i = 0; i < slices->len; i++) {
        rows += slice_rows(slice_at(slices, i));
        cell_bytes += slice_cell_bytes(slice_at(slices, i));
        overlapping += slice_times(slice_at(slices, i)).from < segment->times.to;
    }
    return chunk_fill(schema, rows, cell_bytes) <= 1 ? slices->len : overlapping;
}

/* For the keys of the window's one segment from slice @index up to the next of the @joining. */
static SegmentJob *job_for_range(Walk *walk, const Window *window, const GArray *slices,
                                 size_t index, size_t joining)
{
    const Schema *schema = walk->context.rule->schema;
    const PartSlice *slice = slice_at(slices, index);
    bool has_end = index + 1 < joining;
    bool before_stored = index && has_end && slice_times(slice + 1).from < window->times.from;
    SegmentJob *job =
        job_for(walk, window, before_stored ? NULL : walk_segment(walk, window->first));
    slices_add(job->slices, slice);
    job->ranged = true;
    job->to = has_end ? slice_first_key(slice + 1, schema) : NULL;
    if (index) {
        job->from = slice_first_key(slice, schema);
        g_clear_pointer(&job->window, g_bytes_unref);
        g_clear_pointer(&job->named, g_bytes_unref);
    }
    return job;
}

/* A window of one segment grows and splits by time. */
static bool walk_revise_alone(Walk *walk, const Window *window, const GArray *slices,
                              GError **error)
{
    const Segment *segment = walk_segment(walk, window->first);
    size_t joining = slices_joining(slices, segment, walk->context.rule->schema), chunks = 0;
    for (size_t i = 0; i < joining; i++)
        chunks += slice_at(slices, i)->block ? 1 : slice_at(slices, i)->part->count;

    bool in_ranges = joining > 1 && chunks > SLICES_PER_JOB;
    for (size_t i = 0; in_ranges && i < joining; i++)
        if (!walk_submit(walk, job_for_range(walk, window, slices, i, joining), error))
            return false;
    if (!in_ranges) {
        SegmentJob *job = job_for(walk, window, segment);
        for (size_t i = 0; i < joining; i++)
            slices_add(job->slices, slice_at(slices, i));
        if (!walk_submit(walk, job, error))
            return false;
    }
    return walk_append(walk, window, slices, joining, error);
}

/* Rows before all that are stored. A few start a window that can take still earlier ones. */
static bool walk_prepend(Walk *walk, const Window *window, const GArray *slices, GError **error)
{
    if (slices->len != 1)
        return walk_append(walk, window, slices, 0, error);
    SegmentJob *job = job_for(walk, window, NULL);
    slices_add(job->slices, slice_at(slices, 0));
    return walk_submit(walk, job, error);
}

/* Whether @segment may change although it gets no rows. */
static bool walk_must_visit(const Walk *walk, const Window *window, const Segment *segment)
{
    return window->named || (interval_overlaps(walk->context.rule->cleared, segment->times) &&
                             series_test_may_pass(&walk->cleared_series, segment->series));
}

static bool walk_submit_shared(Walk *walk, const Window *window, const Segment *segment,
                               const GArray *slices, GError **error)
{
    SegmentJob *job = job_for(walk, window, segment);
    job->shares_window = true;
    for (size_t i = 0; slices && i < slices->len; i++)
        slices_add(job->slices, slice_at(slices, i));
    return walk_submit(walk, job, error);
}

static bool walk_submit_routes(Walk *walk, const Window *window, Routes *routes, GError **error)
{
    g_ptr_array_extend_and_steal(walk->routed_parts, g_steal_pointer(&routes->parts));
    bool visits_all =
        window->named || interval_overlaps(walk->context.rule->cleared, window->times);
    size_t next = window->first;
    for (size_t i = 0; i <= routes->all->len; i++) {
        const Route *route = i < routes->all->len ? &g_array_index(routes->all, Route, i) : NULL;
        size_t index = route ? window->first + route->index : window->end;
        for (; visits_all && next < index; next++)
            if (walk_must_visit(walk, window, walk_segment(walk, next)) &&
                !walk_submit_shared(walk, window, walk_segment(walk, next), NULL, error))
                return false;
        if (!route)
            break;
        next = index + !route->is_own;
        if (!walk_submit_shared(walk, window, route->is_own ? NULL : walk_segment(walk, index),
                                route->slices, error))
            return false;
    }
    return true;
}

/* The window's rows as windows of one segment each, in the draft too. */
static GPtrArray *window_cut_by_time(Walk *walk, const Window *window, GError **error)
{
    const PatchRule *rule = walk->context.rule;
    const Schema *schema = rule->with_dropped ? rule->with_dropped : rule->schema;
    g_autoptr(GPtrArray) old = segments_new();
    for (size_t i = window->first; i < window->end; i++) {
        g_ptr_array_add(old, segment_ref(walk_segment(walk, i)));
        draft_retire(walk->draft, walk_segment(walk, i));
    }

    g_autoptr(Source) rows = cursor_over(walk->context.store, old, INTERVAL_ALL, schema);
    g_autoptr(GPtrArray) parts = parts_new();
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(rows, &block, error) ||
            (block && !parts_add(parts, schema, block, CUT_BY_KEY, walk->context.spill, error)))
            return NULL;
        if (!block)
            break;
    }

    GPtrArray *cut = segments_new();
    for (size_t i = 0; i < parts->len; i++) {
        part_to_segments(parts->pdata[i], i ? ((Part *)parts->pdata[i])->first : window->start,
                         cut);
        draft_add(walk->draft, cut->pdata[i]);
    }
    return cut;
}

/* Cuts a window in which a segment would be too large, and then goes through the new ones. */
static bool walk_revise_cut(Walk *walk, const Window *window, GError **error)
{
    g_autoptr(GPtrArray) cut = window_cut_by_time(walk, window, error);
    if (!cut)
        return false;
    g_autoptr(GPtrArray) all = walk->segments;
    walk->segments = cut;
    bool going = true;
    for (size_t i = 0; going && i < cut->len; i++) {
        Window shorter = window_of(walk, i, i + 1);
        shorter.next = shorter.next ? shorter.next : window->next;
        g_autoptr(GArray) slices = slicer_take(&walk->sent, shorter.next, error);
        going = slices && walk_revise_alone(walk, &shorter, slices, error);
        if (going)
            walk_note_named(walk, slices);
    }
    walk->segments = g_steal_pointer(&all);
    return going;
}

/* Rows after a shared window's last time start a new one, unless they only fill a small gap. */
static bool walk_revise_shared(Walk *walk, const Window *window, GError **error)
{
    g_auto(Slicer) before = slicer_copy(&walk->sent);
    g_autoptr(GBytes) after = key_of_time(window->times.to);
    bool has_room = !window->next || g_bytes_compare(after, window->next) < 0;
    g_autoptr(GArray) inside = slicer_take(&walk->sent, has_room ? after : window->next, error);
    g_autoptr(GArray) beyond = inside ? slicer_take(&walk->sent, window->next, error) : NULL;
    if (!beyond)
        return false;
    if (window->next && slices_fill(beyond, walk->context.rule->schema) < 2 * OWN_SEGMENT_FILL) {
        for (size_t i = 0; i < beyond->len; i++)
            slices_add(inside, slice_at(beyond, i));
        g_array_set_size(beyond, 0);
    }

    g_auto(Routes) routes = {0};
    if (!routes_find(&routes, &walk->context, walk->segments, window->first, window->end, inside,
                     error))
        return false;
    if (routes.most_fill > SHARED_FILL_MAX) {
        slicer_clear(&walk->sent);
        walk->sent = slicer_copy(&before);
        return walk_revise_cut(walk, window, error);
    }
    if (!walk_submit_routes(walk, window, &routes, error) ||
        !walk_append(walk, window, beyond, 0, error))
        return false;
    walk_note_named(walk, beyond->len ? beyond : inside);
    return true;
}

/* Whether the next rows are other series for the times of the window's one segment. */
static bool walk_brings_other_series(const Walk *walk, const Window *window)
{
    const Part *part = slicer_next_part(&walk->sent);
    if (!part || window->times.to - 1 == window->times.from)
        return false;
    const Schema *schema = walk->context.rule->schema;
    SeriesRange sent = {part->chunks[0].segment->series.first,
                        part->chunks[part->count - 1].segment->series.last};
    return interval_overlaps(part->times, window->times) &&
           chunk_fill(schema, part->rows, part->cell_bytes) >= OWN_SEGMENT_FILL &&
           !series_range_overlaps(sent, walk_segment(walk, window->first)->series);
}

/* Whether a segment that must be read whole has too many rows for the columns that it now has. */
static bool walk_meets_tall_segment(const Walk *walk, const Window *window)
{
    const PatchRule *rule = walk->context.rule;
    const Schema *schema = rule->with_dropped ? rule->with_dropped : rule->schema;
    if (window->first == window->end || block_row_limit(schema->count) == BLOCK_ROWS)
        return false;
    g_autoptr(GBytes) key = slicer_next_key(&walk->sent);
    g_autoptr(GBytes) after = key_of_time(window->times.to);
    bool gets_rows = key && g_bytes_compare(key, after) < 0 &&
                     (!window->next || g_bytes_compare(key, window->next) < 0);
    bool goes_unread =
        !rule->series && !rule->scoped && interval_contains(rule->cleared, window->times);
    if (!gets_rows && (goes_unread || !interval_overlaps(rule->cleared, window->times)))
        return false;
    for (size_t i = window->first; i < window->end; i++)
        if (segment_piece_count(walk_segment(walk, i), schema) > 1)
            return true;
    return false;
}

static bool walk_step(Walk *walk, const Window *window, GError **error)
{
    if (walk_meets_tall_segment(walk, window))
        return walk_revise_cut(walk, window, error);
    size_t count = window->end - window->first;
    if (count > 1 || (count && walk_brings_other_series(walk, window)))
        return walk_revise_shared(walk, window, error);
    g_autoptr(GArray) slices = slicer_take(&walk->sent, window->next, error);
    if (!slices || !(count ? walk_revise_alone : walk_prepend)(walk, window, slices, error))
        return false;
    walk_note_named(walk, slices);
    return true;
}

/* Moves on to the next window that needs a look. False if there is none. */
static bool walk_advance(const Walk *walk, Window *window)
{
    if (window->next) {
        size_t first = window->end;
        *window = window_of(walk, first, segments_window_end(walk->segments, first));
        if (window->named || window->times.from < walk->context.rule->cleared.to)
            return true;
    }
    g_autoptr(GBytes) key = slicer_next_key(&walk->sent);
    if (key)
        *window = window_holding(walk, key);
    return key;
}

bool draft_walk(Draft *draft, const Batch *batch, const PatchRule *rule, PatchStats *stats,
                GError **error)
{
    g_auto(Walk) walk = {
        .draft = draft,
        .sent = {.rule = rule, .parts = batch->parts},
        .context = {draft->store, rule, batch->spill, !batch->edits && rule->cells != CELLS_NONE,
                    COMPACTIONS_PER_COMMIT},
        .cleared_series = series_test_of(rule->series, rule->schema),
        .stats = stats,
        .queue = job_queue_new(segment_job_run, segment_job_free),
        .segments = draft_segments(draft, error),
        .routed_parts = parts_new(),
    };
    if (!walk.segments)
        return false;

    /* What is sent lies within what is cleared, if anything is. */
    g_autoptr(GBytes) key = interval_is_empty(rule->cleared) ? slicer_next_key(&walk.sent)
                                                             : key_of_time(rule->cleared.from);
    if (!key)
        return true;
    Window window = window_holding(&walk, key);
    do {
        if (!walk_step(&walk, &window, error))
            return false;
        progress_report("Merging", (int64_t)walk.sent.part, batch->parts->len);
    } while (walk_advance(&walk, &window));
    return job_queue_drain(walk.queue, true, walk_take_in, &walk, error);
}
