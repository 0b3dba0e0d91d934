#include "store/upkeep/probe.h"

#include <inttypes.h>

#include "store/select/snapshot.h"
#include "store/table/cell_print.h"
#include "store/table/pairs.h"

Probe *probe_new(Probe lent)
{
    Probe probe = {lent.store,
                   schema_ref(lent.schema),
                   segment_ref(lent.state),
                   lent.previous ? segment_ref(lent.previous) : NULL,
                   lent.next_window ? g_bytes_ref(lent.next_window) : NULL,
                   NULL};
    return g_memdup2(&probe, sizeof probe);
}

void probe_free(void *data)
{
    Probe *probe = data;
    schema_unref(probe->schema);
    segment_unref(probe->state);
    segment_unref(probe->previous);
    g_bytes_unref(probe->next_window);
    g_clear_error(&probe->error);
    g_free(probe);
}

static bool layer_fail(const Layer *layer, GError **error)
{
    return fail(error, ERROR_DAMAGED, "the rows of chunk %" PRId64 " are not as recorded",
                layer->chunk);
}

/* Its times and keys. Every byte of its chunk is checked, those of dropped columns too. */
static Block *layer_verify(const Probe *probe, const Layer *layer, GError **error)
{
    g_autoptr(Schema) view = schema_of_keys(probe->schema);
    g_autoptr(Block) keys = layer_read(probe->store, layer, segment_key(probe->state), view,
                                       &(RowFilter){&INTERVAL_ALL, 1, .checks_all = true}, error);
    if (!keys)
        return NULL;
    bool fits = keys->rows <= layer->rows &&
                (!keys->rows || interval_contains(layer->times, block_times(keys)));
    for (size_t row = 1; fits && row < keys->rows; row++)
        fits = row_compare(view, keys, row - 1, keys, row) < 0;
    return fits || layer_fail(layer, error) ? g_steal_pointer(&keys) : NULL;
}

static bool series_range_contains(SeriesRange range, SeriesRange other)
{
    return g_bytes_compare(range.first, other.first) <= 0 &&
           (!range.last || (other.last && !series_range_precedes(range, other.last)));
}

/* Whether the rows keep to the state's window and to its range of series. */
static bool rows_keep_place(const Probe *probe, const Block *rows)
{
    if (!rows->rows)
        return true;
    g_auto(SeriesRange) series = series_range_of(probe->schema, rows);
    return series_range_contains(probe->state->series, series) &&
           block_find_key(probe->schema, rows, probe->state->window) == 0 &&
           (!probe->next_window ||
            block_find_key(probe->schema, rows, probe->next_window) == rows->rows);
}

typedef struct {
    int64_t rows, cell_bytes;
    Interval times;
} Totals;

static void totals_add(Totals *totals, const Block *rows, int64_t sign)
{
    totals->rows += sign * (int64_t)rows->rows;
    totals->cell_bytes += sign * block_cell_bytes(rows, 0, rows->rows);
    totals->times = interval_join(totals->times, block_times(rows));
}

static bool totals_fit(Totals totals, const Segment *state)
{
    return totals.rows == state->rows && totals.cell_bytes == state->cell_bytes &&
           totals.times.from == state->times.from && totals.times.to == state->times.to;
}

static bool verify_whole(const Probe *probe, GError **error)
{
    const Segment *state = probe->state;
    for (size_t i = 0; i < state->layer_count; i++) {
        g_autoptr(Block) keys = layer_verify(probe, &state->layers[i], error);
        if (!keys)
            return false;
    }
    Totals totals = {.times = INTERVAL_NONE};
    bool keeps_place = true;
    for (size_t piece = 0; piece < segment_piece_count(state, probe->schema); piece++) {
        g_autoptr(Block) rows =
            segment_read_piece(probe->store, state, probe->schema, piece, INTERVAL_ALL, error);
        if (!rows)
            return false;
        totals_add(&totals, rows, 1);
        keeps_place &= rows_keep_place(probe, rows);
    }
    return (keeps_place && totals_fit(totals, state)) ||
           layer_fail(&state->layers[state->layer_count - 1], error);
}

static bool layers_equal(const Layer *a, const Layer *b)
{
    return a->chunk == b->chunk && a->checksum == b->checksum && a->rows == b->rows &&
           a->times.from == b->times.from && a->times.to == b->times.to;
}

/*
 * The keys of the newest patch, if the state is the previous one with that patch on top, or in
 * place of its newest few.
 */
static Block *patched_keys(const Probe *probe)
{
    const Segment *state = probe->state, *previous = probe->previous;
    size_t shared = state->layer_count - 1;
    if (!previous || !shared || shared > previous->layer_count ||
        !g_bytes_equal(state->window, previous->window) ||
        !series_range_contains(state->series, previous->series))
        return NULL;
    for (size_t i = 0; i < shared; i++)
        if (!layers_equal(&state->layers[i], &previous->layers[i]))
            return NULL;
    g_autoptr(Block) keys = layer_verify(probe, &state->layers[shared], NULL);
    if (!keys || shared == previous->layer_count)
        return g_steal_pointer(&keys);

    g_autoptr(Schema) view = schema_of_keys(probe->schema);
    g_autoptr(Block) replaced =
        segment_read_patches(probe->store, previous, shared, view, NULL, NULL);
    return replaced ? block_overlay(view, replaced, keys, true) : NULL;
}

/* Only rows with the patch's keys can differ. False leaves the verdict to verify_whole(). */
static bool verify_patch(const Probe *probe)
{
    g_autoptr(Block) keys = patched_keys(probe);
    if (!keys)
        return false;
    const Segment *previous = probe->previous;
    Interval times = block_times(keys);
    bool may_shrink =
        keys->marks && (times.from <= previous->times.from || times.to >= previous->times.to);
    if (may_shrink)
        return false;

    g_autoptr(Block) old = segment_read_keys(probe->store, previous, probe->schema, keys, NULL);
    g_autoptr(Block) new = segment_read_keys(probe->store, probe->state, probe->schema, keys, NULL);
    if (!old || !new)
        return false;
    Totals totals = {previous->rows, previous->cell_bytes, previous->times};
    totals_add(&totals, old, -1);
    totals_add(&totals, new, 1);
    return totals_fit(totals, probe->state) && rows_keep_place(probe, new);
}

void probe_run(void *data)
{
    Probe *probe = data;
    if (!verify_patch(probe))
        verify_whole(probe, &probe->error);
}
