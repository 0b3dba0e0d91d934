/* A place is 2i for the gap before the window's segment i, and 2i + 1 for that segment. */
#include "store/change/draft/route.h"

#include "store/select/aggregate/series.h"

/* Beyond this many chunks, rows wait for their segment's job encoded rather than in memory. */
static const double HELD_FILL_MAX = 10;

typedef struct {
    const SegmentContext *context;
    Segment *const *segments;
    size_t count;
    GTree *slices; /* by place */
    GPtrArray *parts;
    bool encodes;
} Router;

void routes_clear(Routes *routes)
{
    g_clear_pointer(&routes->all, g_array_unref);
    g_clear_pointer(&routes->parts, g_ptr_array_unref);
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

static bool route_block(Router *router, const Part *part, const Block *block, GError **error)
{
    const Schema *schema = router->context->rule->schema;
    g_auto(SeriesIndex) index = series_index(block, schema, 0, block->rows);
    g_autofree uint32_t *group_of_series = g_new(uint32_t, index.count);
    g_autofree size_t *places = g_new(size_t, index.count);
    size_t groups = 0;
    for (size_t i = 0; i < index.count; i++) {
        g_autoptr(GBytes) series = series_key(schema, block, index.first_row[i]);
        size_t place = place_of(router, series);
        if (!groups || places[groups - 1] != place)
            places[groups++] = place;
        group_of_series[i] = groups - 1;
    }

    RowRange all = block_all_rows(block);
    g_auto(Grouping) grouping =
        grouping_of((RowRanges){&all, 1}, index.of_row, group_of_series, groups);
    for (size_t group = 0; group < groups; group++) {
        g_autoptr(Block) rows = grouping_block(&grouping, group);
        if (!place_add_block(router, places[group], &(PartSlice){part, rows}, error))
            return false;
    }
    return true;
}

/* A chunk whose series all have one place goes there undecoded. */
static bool route_part(Router *router, const Part *whole, GError **error)
{
    const MergeRule *rule = router->context->rule;
    for (size_t i = 0; i < whole->count; i++) {
        parts_add_chunk(router->parts, whole, i);
        const Part *part = router->parts->pdata[router->parts->len - 1];
        SeriesRange series = part->chunks->segment->series;
        size_t place = place_of(router, series.first);
        if (place == place_of(router, series.last)) {
            place_add(router, place, &(PartSlice){part, NULL});
            continue;
        }
        g_autoptr(Block) block = part_read(part, rule->schema, rule->column_sets, error);
        if (!block || !route_block(router, part, block, error))
            return false;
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

static void routes_add(Routes *routes, const Router *router, size_t place, GArray *slices)
{
    const Schema *schema = router->context->rule->schema;
    bool is_gap = place % 2 == 0;
    Route route = {place / 2, is_gap && slices_fill(slices, schema) >= OWN_SEGMENT_FILL, slices};
    route.index -= is_gap && !route.is_own && route.index;

    Route *last =
        routes->all->len ? &g_array_index(routes->all, Route, routes->all->len - 1) : NULL;
    if (last && !last->is_own && !route.is_own && last->index == route.index) {
        for (size_t i = 0; i < slices->len; i++)
            slices_add(last->slices, &g_array_index(slices, PartSlice, i));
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

bool routes_find(Routes *routes, const SegmentContext *context, const GPtrArray *segments,
                 size_t first, size_t end, const GArray *slices, GError **error)
{
    *routes = (Routes){g_array_new(false, false, sizeof(Route)), parts_new(), 0};
    g_array_set_clear_func(routes->all, route_clear);
    g_autoptr(GTree) by_place =
        g_tree_new_full(place_compare, NULL, NULL, (GDestroyNotify)g_array_unref);
    Router router = {context,       (Segment *const *)segments->pdata + first,
                     end - first,   by_place,
                     routes->parts, slices_fill(slices, context->rule->schema) > HELD_FILL_MAX};
    for (size_t i = 0; i < slices->len; i++) {
        const PartSlice *slice = &g_array_index(slices, PartSlice, i);
        if (!(slice->block ? route_block(&router, slice->part, slice->block, error)
                           : route_part(&router, slice->part, error)))
            return false;
    }
    for (GTreeNode *at = g_tree_node_first(by_place); at; at = g_tree_node_next(at))
        routes_add(routes, &router, GPOINTER_TO_SIZE(g_tree_node_key(at)), g_tree_node_value(at));
    return true;
}
