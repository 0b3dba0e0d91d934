/* A place is 2i for the gap before the window's segment i, and 2i + 1 for that segment. */
#include "store/change/draft/route.h"

#include "store/select/aggregate/series.h"

/* Beyond this many chunks, rows wait for their segment's job encoded rather than in memory. */
static const double HELD_FILL_MAX = 10;

enum {
    /* Divided together, or each of thousands of segments would get a few rows at a time. */
    PENDING_BYTES = 24 << 20,
};

typedef struct {
    const SegmentContext *context;
    Segment *const *segments;
    size_t count;
    GTree *slices; /* by place */
    GPtrArray *parts;
    bool encodes;

    GPtrArray *pending; /* blocks in key order, which are yet to be divided */
    size_t pending_bytes;
    int64_t pending_last_time;
    const Part *pending_part; /* one that they came from */
} Router;

static void router_clear(Router *router)
{
    g_tree_unref(router->slices);
    g_ptr_array_unref(router->pending);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Router, router_clear)

void routes_clear(Routes *routes)
{
    g_clear_pointer(&routes->all, g_array_unref);
    g_clear_pointer(&routes->parts, g_ptr_array_unref);
}

static bool place_is_gap(size_t place)
{
    return place % 2 == 0;
}

static size_t place_of(const Router *router, GBytes *series)
{
    size_t low = 0;
    for (size_t high = router->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (series_range_precedes(router->segments[middle]->series, series))
            low = middle + 1;
        else
            high = middle;
    }
    return 2 * low + (low < router->count &&
                      g_bytes_compare(router->segments[low]->series.first, series) <= 0);
}

static void place_add(Router *router, size_t place, const PartSlice *slice)
{
    GArray *slices = g_tree_lookup(router->slices, GSIZE_TO_POINTER(place));
    if (!slices)
        g_tree_insert(router->slices, GSIZE_TO_POINTER(place), slices = slices_new());
    slices_add(slices, slice);
}

static bool place_add_block(Router *router, size_t place, const PartSlice *slice, GError **error)
{
    const SegmentContext *context = router->context;
    size_t first = router->parts->len;
    if (!router->encodes)
        place_add(router, place, slice);
    else if (!parts_add(router->parts, context->rule->schema, slice->block, CUT_BY_KEY,
                        context->spill, error))
        return false;
    for (size_t i = first; i < router->parts->len; i++)
        place_add(router, place, &(PartSlice){router->parts->pdata[i], NULL});
    return true;
}

static bool route_pending(Router *router, GError **error)
{
    const Schema *schema = router->context->rule->schema;
    size_t blocks = router->pending->len, rows = 0, count, groups = 0;
    if (!blocks)
        return true;
    g_autofree RowRange *ranges = g_new(RowRange, blocks);
    for (size_t i = 0; i < blocks; i++)
        ranges[i] = block_all_rows(router->pending->pdata[i]);
    g_autoptr(SeriesTable) table = series_table_new(schema, SIZE_MAX);
    g_autofree uint32_t *of_row = g_new(uint32_t, ranges_count_rows(ranges, blocks));
    for (size_t i = 0; i < blocks; rows += ranges[i++].end)
        series_table_add(table, ranges[i].block, 0, ranges[i].end, of_row + rows);

    const SeriesRow *sorted = series_table_sort(table, &count);
    g_autofree uint32_t *group_of_series = g_new(uint32_t, count);
    g_autofree size_t *places = g_new(size_t, count);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GBytes) series = series_key(schema, sorted[i].block, sorted[i].row);
        size_t place = place_of(router, series);
        if (!groups || places[groups - 1] != place)
            places[groups++] = place;
        group_of_series[sorted[i].number] = groups - 1;
    }

    g_auto(Grouping) grouping =
        grouping_of((RowRanges){ranges, blocks}, of_row, group_of_series, groups);
    for (size_t group = 0; group < groups; group++) {
        g_autoptr(Block) block = grouping_block(&grouping, group);
        if (!place_add_block(router, places[group], &(PartSlice){router->pending_part, block},
                             error))
            return false;
    }
    g_ptr_array_set_size(router->pending, 0);
    router->pending_bytes = 0;
    return true;
}

/* Whether the series of each of its chunks all have one place. */
static bool part_lines_up(const Router *router, const Part *part)
{
    for (size_t i = 0; i < part->count; i++) {
        SeriesRange series = part->chunks[i].segment->series;
        if (place_of(router, series.first) != place_of(router, series.last))
            return false;
    }
    return true;
}

static bool route_slice(Router *router, const PartSlice *slice, GError **error)
{
    const Part *part = slice->part;
    bool goes_whole = !slice->block && part_lines_up(router, part);
    /* A place's slices keep their order, and what is pending must stay sorted. */
    if ((goes_whole || slice_times(slice).from < router->pending_last_time) &&
        !route_pending(router, error))
        return false;
    if (!goes_whole) {
        Block *block = slice_read(slice, router->context->rule, error);
        if (!block)
            return false;
        g_ptr_array_add(router->pending, block);
        router->pending_part = part;
        router->pending_last_time = block->times[block->rows - 1];
        router->pending_bytes += block_memory_bytes(block);
        return router->pending_bytes < PENDING_BYTES || route_pending(router, error);
    }

    for (size_t i = 0; i < part->count; i++) {
        parts_add_chunk(router->parts, part, i);
        place_add(router, place_of(router, part->chunks[i].segment->series.first),
                  &(PartSlice){router->parts->pdata[router->parts->len - 1], NULL});
    }
    return true;
}

static void route_clear(void *route)
{
    g_array_unref(((Route *)route)->slices);
}

static int place_compare(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

static Router router_new(const SegmentContext *context, Segment *const *segments, size_t count,
                         GPtrArray *parts)
{
    return (Router){
        .context = context,
        .segments = segments,
        .count = count,
        .slices = g_tree_new_full(place_compare, NULL, NULL, (GDestroyNotify)g_array_unref),
        .parts = parts,
        .pending = blocks_new(),
    };
}

static bool router_run(Router *router, const GArray *slices, GError **error)
{
    router->encodes = slices_fill(slices, router->context->rule->schema) > HELD_FILL_MAX;
    for (size_t i = 0; i < slices->len; i++)
        if (!route_slice(router, slice_at(slices, i), error))
            return false;
    return route_pending(router, error);
}

static void routes_add(Routes *routes, const Router *router, size_t place, GArray *slices)
{
    const Schema *schema = router->context->rule->schema;
    bool is_gap = place_is_gap(place);
    Route route = {place / 2, is_gap && slices_fill(slices, schema) >= OWN_SEGMENT_FILL, slices};
    route.index -= is_gap && !route.is_own && route.index;

    Route *last =
        routes->all->len ? &g_array_index(routes->all, Route, routes->all->len - 1) : NULL;
    if (last && !last->is_own && !route.is_own && last->index == route.index) {
        for (size_t i = 0; i < slices->len; i++)
            slices_add(last->slices, slice_at(slices, i));
        route = *last;
    } else {
        g_array_ref(slices);
        g_array_append_val(routes->all, route);
    }

    const Segment *segment = route.is_own ? NULL : router->segments[route.index];
    double fill = slices_fill(route.slices, schema) +
                  (segment ? chunk_fill(schema, segment->rows, segment->cell_bytes) : 0);
    routes->most_fill = MAX(routes->most_fill, fill);
}

static int series_compare(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return g_bytes_compare(a, b);
}

/* Adds to @rows, which is by series, how many @block has of each. */
static void rows_count(GTree *rows, const Schema *schema, const Block *block)
{
    g_auto(SeriesIndex) index = series_index(block, schema, 0, block->rows);
    g_autofree size_t *counts = g_new0(size_t, index.count);
    for (size_t row = 0; row < block->rows; row++)
        counts[index.of_row[row]]++;
    for (size_t i = 0; i < index.count; i++) {
        GBytes *series = series_key(schema, block, index.first_row[i]);
        size_t before = GPOINTER_TO_SIZE(g_tree_lookup(rows, series));
        g_tree_insert(rows, series, GSIZE_TO_POINTER(before + counts[i]));
    }
}

/* Segments without rows, whose ranges divide the series of @slices into about a chunk each. */
static GPtrArray *segments_plan(const PatchRule *rule, const GArray *slices, GError **error)
{
    g_autoptr(GTree) rows =
        g_tree_new_full(series_compare, NULL, (GDestroyNotify)g_bytes_unref, NULL);
    size_t total = 0, taken = 0;
    for (size_t i = 0; i < slices->len; i++) {
        g_autoptr(Block) block = slice_read(slice_at(slices, i), rule, error);
        if (!block)
            return NULL;
        rows_count(rows, rule->schema, block);
        total += block->rows;
    }

    double chunk_rows = (double)total / slices_fill(slices, rule->schema);
    GPtrArray *planned = segments_new();
    GBytes *first = NULL;
    for (GTreeNode *at = g_tree_node_first(rows), *next; at; at = next) {
        next = g_tree_node_next(at);
        first = taken ? first : g_tree_node_key(at);
        taken += GPOINTER_TO_SIZE(g_tree_node_value(at));
        if (next && (double)(taken + GPOINTER_TO_SIZE(g_tree_node_value(next))) <= chunk_rows)
            continue;
        g_ptr_array_add(planned, segment_new(NULL, (SeriesRange){first, g_tree_node_key(at)}));
        taken = 0;
    }
    return planned;
}

/* Gives the @slices of the gap at @place as many new segments as they need. */
static bool routes_add_divided(Routes *routes, const Router *router, size_t place,
                               const GArray *slices, GError **error)
{
    const PatchRule *rule = router->context->rule;
    g_autoptr(GPtrArray) planned = segments_plan(rule, slices, error);
    if (!planned)
        return false;
    g_auto(Router) inner =
        router_new(router->context, (Segment *const *)planned->pdata, planned->len, routes->parts);
    if (!router_run(&inner, slices, error))
        return false;
    for (GTreeNode *at = g_tree_node_first(inner.slices); at; at = g_tree_node_next(at)) {
        Route route = {place / 2, true, g_array_ref(g_tree_node_value(at))};
        g_array_append_val(routes->all, route);
        routes->most_fill = MAX(routes->most_fill, slices_fill(route.slices, rule->schema));
    }
    return true;
}

/* Whether a gap gets too much for one job, but too little to be worth cutting the window anew. */
static bool gap_needs_dividing(const Router *router, const GArray *slices)
{
    const Schema *schema = router->context->rule->schema;
    double sent = slices_fill(slices, schema), stored = 0;
    for (size_t i = 0; sent > SHARED_FILL_MAX && stored < sent && i < router->count; i++)
        stored += chunk_fill(schema, router->segments[i]->rows, router->segments[i]->cell_bytes);
    return stored >= sent;
}

bool routes_find(Routes *routes, const SegmentContext *context, const GPtrArray *segments,
                 size_t first, size_t end, const GArray *slices, GError **error)
{
    *routes = (Routes){g_array_new(false, false, sizeof(Route)), parts_new(), 0};
    g_array_set_clear_func(routes->all, route_clear);
    g_auto(Router) router =
        router_new(context, (Segment *const *)segments->pdata + first, end - first, routes->parts);
    if (!router_run(&router, slices, error))
        return false;
    for (GTreeNode *at = g_tree_node_first(router.slices); at; at = g_tree_node_next(at)) {
        size_t place = GPOINTER_TO_SIZE(g_tree_node_key(at));
        GArray *placed = g_tree_node_value(at);
        if (!place_is_gap(place) || !gap_needs_dividing(&router, placed))
            routes_add(routes, &router, place, placed);
        else if (!routes_add_divided(routes, &router, place, placed, error))
            return false;
    }
    return true;
}
