#include <inttypes.h>

#include "store/change/accident/checks.h"

enum {
    LOST_ROWS_LEAST = 100,
    /* An input has an order if its time steps this many times more often one way than the other. */
    ORDER_RATIO = 3,
};

/* Where an input stops, and the removed rows that would have come after that. */
typedef struct {
    const SentInput *input;
    Block *last;   /* its last row, with the columns of the removed rows */
    int64_t limit; /* the time at which the next input takes over, if @has_limit */
    bool has_limit;
    bool own_series;    /* other series are the next input's business */
    GHashTable *series; /* those that were sent, if the input goes series by series */
    int64_t beyond;
} Ending;

static bool is_rising(const SentInput *input)
{
    return input->rises >= input->falls;
}

/* Without an order, any row might have been the next. */
static bool has_order(const SentInput *input)
{
    return MAX(input->rises, input->falls) > ORDER_RATIO * MIN(input->rises, input->falls);
}

static bool time_follows(const SentInput *input, int64_t time, int64_t other)
{
    return is_rising(input) ? time >= other : time <= other;
}

static bool is_beyond(const Ending *ending, const Schema *view, const Block *block, size_t row)
{
    const SentInput *input = ending->input;
    int64_t time = block->times[row];
    if ((ending->has_limit && time_follows(input, time, ending->limit)) ||
        (ending->own_series && row_compare_series(view, block, row, ending->last, 0) != 0))
        return false;
    if (!has_order(input))
        return true;
    uint64_t series = ending->series ? series_hash(block, view, row) : 0;
    if (ending->series && !g_hash_table_contains(ending->series, &series))
        return !input->series_sorted ||
               series_compare_naturally(view, block, row, ending->last, 0) > 0 ||
               row_compare_series(view, block, row, ending->last, 0) > 0;
    return time_follows(input, time, ending->last->times[0]);
}

static bool count_beyond(const Schema *view, const Block *block, size_t row, void *data)
{
    GArray *endings = data;
    for (size_t i = 0; i < endings->len; i++) {
        Ending *ending = &g_array_index(endings, Ending, i);
        if (!ending->last) {
            g_autoptr(Block) tail = sent_input_rows_as(ending->input, ending->input->tail, view);
            ending->last = block_slice(tail, tail->rows - 1, 1);
        }
        ending->beyond += is_beyond(ending, view, block, row);
    }
    return true;
}

static void ending_clear(void *ending)
{
    block_unref(((Ending *)ending)->last);
}

/* The @next input, if any, goes on either with later times or with another series. */
static Ending ending_of(const SentInput *input, const SentInput *next)
{
    Ending ending = {.input = input};
    if (next) {
        ending.limit = next->head->times[0];
        ending.has_limit =
            time_follows(input, ending.limit, input->tail->times[input->tail->rows - 1]) &&
            !interval_overlaps(input->times, next->times);
        ending.own_series = !ending.has_limit;
    }
    return ending;
}

static void report(Inspection *inspection, const Ending *ending)
{
    const SentInput *input = ending->input;
    g_autoptr(Schema) view = view_of_column(inspection->draft->schema, NULL);
    g_autoptr(Block) tail = sent_input_rows_as(input, input->tail, view);
    g_autofree char *last = key_describe(view, tail, tail->rows - 1);
    inspection_report(inspection, ending->input, NULL,
                      "the replacement seems to stop early: it repeats stored rows up to %s, and "
                      "%" PRId64 " stored rows beyond that would be removed. Send the whole file "
                      "again, or use updates/ (--mode update), which removes nothing",
                      last, ending->beyond);
}

bool check_stops_early(Inspection *inspection, GError **error)
{
    const Counts *counts = &inspection->stats->counts;
    if (inspection->mode != MODE_REPLACE || !inspection->stored ||
        inspection_removed(inspection) - counts->added < LOST_ROWS_LEAST ||
        counts->unchanged * 10 < (inspection->intake->batch->rows - 1) * 9 ||
        (!counts->unchanged && !counts->changed))
        return true;

    g_autoptr(GHashTable) series = series_set_new();
    g_autoptr(GArray) endings = g_array_new(false, false, sizeof(Ending));
    g_array_set_clear_func(endings, ending_clear);
    const SentInput *input;
    for (size_t i = 0; (input = inspection_input(inspection, i)); i++) {
        Ending ending = ending_of(input, inspection_input(inspection, i + 1));
        ending.series = input->schema->key_count && input->rises && input->falls ? series : NULL;
        g_array_append_val(endings, ending);
        if (ending.series && !g_hash_table_size(series) &&
            !visit_sent(inspection, NULL, series_collect, series, error))
            return false;
    }
    if (!visit_removed(inspection, count_beyond, endings, error))
        return false;
    for (size_t i = 0; i < endings->len; i++)
        if (g_array_index(endings, Ending, i).beyond >= LOST_ROWS_LEAST)
            report(inspection, &g_array_index(endings, Ending, i));
    return true;
}
