#include <inttypes.h>

#include "store/change/accident/checks.h"

/* A series that would lose rows. */
typedef struct {
    uint64_t hash;
    int64_t rows, last_time;
} Loser;

typedef struct {
    GHashTable *absent; /* a Loser for each that was not sent, as far as is known */
    GHashTable *sent;   /* sent series that are not yet found among the replaced rows */
    int64_t kept;       /* those that were */
    char *example;      /* of an absent one */
} SeriesCounts;

static bool count_removed(const Schema *view, const Block *block, size_t row, void *data)
{
    SeriesCounts *counts = data;
    uint64_t hash = series_hash(block, view, row);
    Loser *loser = g_hash_table_lookup(counts->absent, &hash);
    if (!loser) {
        loser = g_memdup2(&(Loser){.hash = hash}, sizeof *loser);
        g_hash_table_add(counts->absent, loser);
    }
    loser->rows++;
    loser->last_time = block->times[row];
    return true;
}

static bool count_sent(const Schema *view, const Block *block, size_t row, void *data)
{
    SeriesCounts *counts = data;
    uint64_t hash = series_hash(block, view, row);
    if (series_set_add(counts->sent, hash))
        g_hash_table_remove(counts->absent, &hash);
    return g_hash_table_size(counts->absent);
}

static char *series_describe(const Schema *view, const Block *block, size_t row)
{
    GString *text = g_string_new(NULL);
    for (size_t key = 0; key < view->key_count; key++) {
        g_autofree char *value = cell_excerpt(vector_get(&block->columns[view->keys[key]], row));
        g_string_append_printf(text, "%s%s \"%s\"", key ? ", " : "",
                               view->columns[view->keys[key]].name, value);
    }
    return g_string_free(text, false);
}

static bool is_accident(const SeriesCounts *counts)
{
    return counts->kept <= g_hash_table_size(counts->absent);
}

static bool count_kept(const Schema *view, const Block *block, size_t row, void *data)
{
    SeriesCounts *counts = data;
    uint64_t hash = series_hash(block, view, row);
    counts->kept += g_hash_table_remove(counts->sent, &hash);
    if (!counts->example && g_hash_table_contains(counts->absent, &hash))
        counts->example = series_describe(view, block, row);
    return is_accident(counts);
}

/* A lone row from before the first that was sent is an event with an id, not a series. */
static gboolean is_past_event(void *loser, G_GNUC_UNUSED void *value, void *first_sent)
{
    return ((Loser *)loser)->rows == 1 && ((Loser *)loser)->last_time < *(int64_t *)first_sent;
}

static void report(Inspection *inspection, const SeriesCounts *counts)
{
    int64_t absent = g_hash_table_size(counts->absent), rows = 0;
    GHashTableIter losers;
    g_hash_table_iter_init(&losers, counts->absent);
    for (void *loser; g_hash_table_iter_next(&losers, &loser, NULL);)
        rows += ((Loser *)loser)->rows;
    const Schema *schema = inspection->draft->schema;
    const char *key = schema->columns[schema->keys[0]].name;
    inspection_report(inspection, NULL, NULL,
                      "the replacement has only %" PRId64 " of the %" PRId64 " series that have "
                      "rows there, so %" PRId64 " row%s of the rest, such as %s, would be removed. "
                      "To replace one series, use updates/where/%s/VALUE/replace/ (--where "
                      "%s=VALUE); updates/ (--mode update) removes nothing",
                      counts->kept, counts->kept + absent, rows, plural(rows), counts->example, key,
                      key);
}

bool check_missing_series(Inspection *inspection, GError **error)
{
    if (inspection->mode != MODE_REPLACE || !inspection_removed(inspection) ||
        !inspection->stored || !inspection->stored->key_count)
        return true;
    g_autoptr(GHashTable) absent = series_set_new();
    g_autoptr(GHashTable) sent = series_set_new();
    SeriesCounts counts = {absent, sent, 0, NULL};
    if (!visit_removed(inspection, count_removed, &counts, error))
        return false;
    Part *first = inspection->intake->batch->parts->pdata[0];
    g_hash_table_foreach_remove(absent, is_past_event, &first->times.from);
    if (!visit_sent(inspection, NULL, count_sent, &counts, error))
        return false;
    if (!g_hash_table_size(absent))
        return true;

    bool done =
        visit_stored(inspection, inspection->cleared, NULL, NULL, count_kept, &counts, error);
    if (done && is_accident(&counts))
        report(inspection, &counts);
    g_free(counts.example);
    return done;
}
