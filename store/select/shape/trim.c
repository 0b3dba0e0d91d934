#include "store/select/shape/trim.h"

typedef struct {
    Source source;
    Source *input;
    Census *census;
    int64_t kept;
    int64_t *places; /* by series: where its next row is among those kept, or before them */
} Trim;

static bool trim_next(Source *source, Block **block, GError **error)
{
    Trim *trim = (Trim *)source;
    while (!*block) {
        g_autoptr(Block) rows = NULL;
        if (!source_next(trim->input, &rows, error))
            return false;
        if (!rows)
            break;
        g_autofree uint32_t *series = census_number_rows(trim->census, source->schema, rows);
        g_autofree bool *keep = g_new(bool, rows->rows);
        for (size_t row = 0; row < rows->rows; row++) {
            int64_t place = trim->places[series[row]]++;
            keep[row] = place >= 0 && place < trim->kept;
        }
        if (memchr(keep, true, rows->rows))
            *block = block_filter(rows, keep);
    }
    return true;
}

static void trim_free(Source *source)
{
    Trim *trim = (Trim *)source;
    source_free(trim->input);
    census_unref(trim->census);
    g_free(trim->places);
    g_free(trim);
}

Source *trim_open(Source *input, const Census *census, int64_t kept, bool keeps_last)
{
    Trim *trim = g_new(Trim, 1);
    *trim = (Trim){
        .source = {.schema = schema_ref(input->schema), .next = trim_next, .free = trim_free},
        .input = input,
        .census = census_ref(census),
        .kept = kept,
        .places = g_new0(int64_t, census->tallies->len + 1),
    };
    for (size_t i = 0; keeps_last && i < census->tallies->len; i++)
        trim->places[i] = MIN(0, kept - census_tally(census, i)->rows);
    return &trim->source;
}
