#include "store/select/release/assemble.h"

#include <inttypes.h>

#include "store/base/problems.h"
#include "store/select/cursor.h"
#include "store/select/pack.h"
#include "store/select/split.h"
#include "store/table/cell_print.h"
#include "store/table/pairs.h"
#include "store/table/sort.h"
#include "store/table/source_map.h"

enum {
    SLICE_BYTES = 24 << 20
};

typedef struct {
    const Schema *last, *view;
    Spill *spill;
    GPtrArray *segments;
    GPtrArray *mixed; /* the excerpts after those, which are yet to be drafted */
} Assembly;

/* The rows of some times so far, in key order. Its end comes closer if they take much memory. */
typedef struct {
    const Schema *view;
    Interval times;
    GPtrArray *blocks;
    size_t bytes;
} Slice;

static const Block *slice_block(const Slice *slice, size_t index)
{
    return slice->blocks->pdata[index];
}

/* Puts the rows of @block at @index, in blocks of the usual size. */
static void slice_insert(Slice *slice, size_t index, const Block *block)
{
    size_t parts = MAX(block->rows / block_row_limit(block->count), 1);
    parts = MIN(MAX(parts, block_text_bytes(block) / BLOCK_BYTES), block->rows);
    for (size_t i = 0; i < parts; i++) {
        size_t first = block->rows * i / parts, end = block->rows * (i + 1) / parts;
        Block *part = block_slice(block, first, end - first);
        slice->bytes += block_memory_bytes(part);
        g_ptr_array_insert(slice->blocks, (int)(index + i), part);
    }
}

static void slice_remove(Slice *slice, size_t index)
{
    slice->bytes -= block_memory_bytes(slice_block(slice, index));
    g_ptr_array_remove_index(slice->blocks, index);
}

/* The first of its blocks that does not end before that row. */
static size_t slice_find(const Slice *slice, const Block *block, size_t row)
{
    size_t low = 0;
    for (size_t high = slice->blocks->len; low < high;) {
        size_t middle = (low + high) / 2;
        const Block *own = slice_block(slice, middle);
        if (row_compare(slice->view, own, own->rows - 1, block, row) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first row of @block, from @row on, that comes after all of @own. */
static size_t find_row_after(const Schema *view, const Block *block, size_t row, const Block *own)
{
    row = block_find_row(view, block, row, own, own->rows - 1);
    while (row < block->rows && row_compare(view, block, row, own, own->rows - 1) <= 0)
        row++;
    return row;
}

/* Adds the rows whose keys it does not have. */
static void slice_add(Slice *slice, const Block *block)
{
    for (size_t row = 0, end; row < block->rows; row = end) {
        size_t index = slice_find(slice, block, row);
        const Block *own = index < slice->blocks->len ? slice_block(slice, index) : NULL;
        end = own ? find_row_after(slice->view, block, row, own) : block->rows;
        g_autoptr(Block) part = block_slice(block, row, end - row);
        if (!own || row_compare(slice->view, part, part->rows - 1, own, 0) < 0) {
            slice_insert(slice, index, part);
            continue;
        }
        g_autoptr(Block) both = block_overlay(slice->view, part, own, false);
        slice_remove(slice, index);
        slice_insert(slice, index, both);
    }
}

/* The rows of one time stay together, however many they are. */
static void slice_shorten(Slice *slice)
{
    while (slice->bytes > SLICE_BYTES) {
        const Block *last = slice_block(slice, slice->blocks->len - 1);
        int64_t start = slice_block(slice, 0)->times[0];
        slice->times.to = MAX(last->times[0], start + 1);
        if (last->times[last->rows - 1] < slice->times.to)
            return;
        for (size_t i = slice->blocks->len; i--;) {
            const Block *own = slice_block(slice, i);
            if (own->times[own->rows - 1] < slice->times.to)
                break;
            g_autoptr(Block) kept = block_within(own, start, slice->times.to);
            slice_remove(slice, i);
            slice_insert(slice, i, kept);
        }
    }
}

static Source *excerpt_open(const Excerpt *excerpt, const Schema *view, Interval times)
{
    g_autoptr(Schema) own_view = schema_shared_with(excerpt->window->version->schema, view);
    return split_open(cursor_open(excerpt->window, times, own_view), view->count);
}

/*
 * Sorts rows of @version by the types that their keys have in @view. Each must be spelled as that
 * type would store it, since 7 and 007 would otherwise become one series.
 */
static Block *sort_retyped(const Block *block, const Version *version, const Schema *view,
                           GError **error)
{
    for (size_t key = 0; key < view->key_count; key++) {
        const Column *column = &view->columns[view->keys[key]];
        if (!key_is_retyped(version->schema, view, key))
            continue;
        for (size_t row = 0; row < block->rows; row++) {
            char buffer[CELL_PRINT_MAX];
            Cell cell = vector_get(&block->columns[view->keys[key]], row), typed = cell;
            if (!type_canonical(column->type, &column->time, &typed, buffer) &&
                cell_equal(cell, typed))
                continue;
            g_autofree char *text = cell_dup(cell);
            g_autofree char *shown = text_excerpt(text, strlen(text));
            error_set(error, ERROR_REFUSED,
                      "release/: version %" PRId64 " has \"%s\" in the key \"%s\", whose type has "
                      "changed since, so its rows can be read only under versions/%" PRId64 "/",
                      version->number, shown, column->name, version->number);
            return NULL;
        }
    }
    g_autofree Pick *order = block_sort(view, block);
    return block_gather(&block, 1, order, block->rows);
}

static bool slice_read(Slice *slice, const Assembly *assembly, const Excerpt *excerpt,
                       GError **error)
{
    Interval times = interval_intersect(slice->times, excerpt->times);
    if (interval_is_empty(times))
        return true;
    const Version *version = excerpt->window->version;
    const TimeFormat *from = &version->schema->time, *to = &assembly->last->time;
    bool converts = !times_count_alike(from, to);
    g_autoptr(Source) rows = excerpt_open(excerpt, slice->view, converts ? INTERVAL_ALL : times);
    g_autofree int *sources = schema_pair(slice->view, rows->schema);
    for (Block *next; source_next(rows, &next, error);) {
        g_autoptr(Block) block = next;
        for (size_t row = 0; block && converts && row < block->rows; row++)
            block->times[row] = time_convert(from, to, block->times[row]);
        if (!block || block->times[0] >= slice->times.to)
            return true;
        g_autoptr(Block) within = block_within(block, times.from, MIN(times.to, slice->times.to));
        g_autoptr(Block) arranged = block_arrange(within, sources, slice->view->count);
        g_autoptr(Block) sorted = arranged->rows && keys_are_retyped(version->schema, slice->view)
                                      ? sort_retyped(arranged, version, slice->view, error)
                                      : block_ref(arranged);
        if (!sorted)
            return false;
        slice_add(slice, sorted);
        slice_shorten(slice);
    }
    return false;
}

static void *draft_segment(const Block *block, const void *data, GError **error)
{
    const Assembly *assembly = data;
    g_autoptr(GBytes) window = key_encode(assembly->view, block, 0, KEY_EXACT);
    g_auto(SeriesRange) series = series_range_of(assembly->view, block);
    g_autoptr(Segment) segment = segment_new(window, series);
    segment->rows = (int64_t)block->rows;
    segment->cell_bytes = block_cell_bytes(block, 0, block->rows);
    segment->times = block_times(block);
    segment->layer_count = 1;
    return layer_draft(segment->layers, assembly->view, block, assembly->spill, error)
               ? g_steal_pointer(&segment)
               : NULL;
}

static bool take_segment(void *segment, void *segments, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(segments, segment_ref(segment));
    return true;
}

static bool slice_draft(const Slice *slice, Assembly *assembly, GError **error)
{
    g_autoptr(Source) rows = pack_open(
        source_of_blocks(slice->view, (Block *const *)slice->blocks->pdata, slice->blocks->len));
    g_autoptr(SourceMap) drafts =
        source_map(rows, draft_segment, assembly, (GDestroyNotify)segment_unref);
    return source_map_drain(drafts, take_segment, assembly->segments, error);
}

/* They lie in one array, so their addresses tell which is the older. */
static int compare_ages(const void *a_data, const void *b_data)
{
    const Excerpt *a = *(Excerpt *const *)a_data, *b = *(Excerpt *const *)b_data;
    return (a > b) - (a < b);
}

static int compare_starts(const void *a_data, const void *b_data)
{
    const Excerpt *a = *(Excerpt *const *)a_data, *b = *(Excerpt *const *)b_data;
    if (a->times.from != b->times.from)
        return a->times.from < b->times.from ? -1 : 1;
    return compare_ages(a_data, b_data);
}

static bool draft_mixed(Assembly *assembly, GError **error)
{
    GPtrArray *mixed = assembly->mixed;
    g_ptr_array_sort(mixed, compare_ages);
    for (int64_t from = INT64_MIN; mixed->len && from < INT64_MAX;) {
        g_autoptr(GPtrArray) blocks = blocks_new();
        Slice slice = {assembly->view, {from, INT64_MAX}, blocks, 0};
        for (size_t i = 0; i < mixed->len; i++)
            if (!slice_read(&slice, assembly, mixed->pdata[i], error))
                return false;
        if (!slice_draft(&slice, assembly, error))
            return false;
        from = slice.times.to;
    }
    g_ptr_array_set_size(mixed, 0);
    return true;
}

/* Whether reading its chunks by the ids of @view gives those columns. */
static bool stored_alike(const Schema *own, const Schema *last, const Schema *view)
{
    g_autofree int *places = schema_pair(view, own);
    for (size_t i = 0; i < view->count; i++)
        if (places[i] < 0 ? view->columns[i].id <= own->last_id
                          : view->columns[i].id != own->columns[places[i]].id)
            return false;
    return schema_same_key(own, last);
}

static bool can_be_listed(const Assembly *assembly, Excerpt *const *group, size_t count)
{
    const Version *version = group[0]->window->version;
    for (size_t i = 0; i < count; i++)
        if (!group[i]->is_whole || group[i]->window->version != version)
            return false;
    return stored_alike(version->schema, assembly->last, assembly->view);
}

/* Neighbours with one key would be taken for one window. */
static bool starts_a_window(const GPtrArray *segments, const Excerpt *excerpt)
{
    const Segment *first = excerpt->window->segments->pdata[0];
    return !segments->len ||
           !g_bytes_equal(((Segment *)segments->pdata[segments->len - 1])->window, first->window);
}

/* @group shares no time with any other excerpt. */
static bool add_group(Assembly *assembly, Excerpt *const *group, size_t count, GError **error)
{
    bool is_listed = can_be_listed(assembly, group, count);
    if (is_listed && !draft_mixed(assembly, error))
        return false;
    is_listed = is_listed && starts_a_window(assembly->segments, group[0]);
    for (size_t i = 0; i < count; i++) {
        const GPtrArray *own = group[i]->window->segments;
        for (size_t j = 0; is_listed && j < own->len; j++)
            g_ptr_array_add(assembly->segments, segment_ref(own->pdata[j]));
        if (!is_listed)
            g_ptr_array_add(assembly->mixed, group[i]);
    }
    return true;
}

GPtrArray *excerpts_assemble(const GArray *excerpts, const Schema *last, const Schema *view,
                             Spill *spill, GError **error)
{
    g_autoptr(GPtrArray) segments = segments_new();
    g_autoptr(GPtrArray) mixed = g_ptr_array_new();
    Assembly assembly = {last, view, spill, segments, mixed};
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < excerpts->len; i++)
        g_ptr_array_add(sorted, &g_array_index(excerpts, Excerpt, i));
    g_ptr_array_sort(sorted, compare_starts);

    Excerpt *const *all = (Excerpt *const *)sorted->pdata;
    for (size_t first = 0, end = 0; first < sorted->len; first = end) {
        for (int64_t to = all[first]->times.to; end < sorted->len && all[end]->times.from < to;
             end++)
            to = MAX(to, all[end]->times.to);
        if (!add_group(&assembly, all + first, end - first, error))
            return NULL;
    }
    return draft_mixed(&assembly, error) ? g_steal_pointer(&segments) : NULL;
}
