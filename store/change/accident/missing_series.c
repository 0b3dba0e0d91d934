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
} Census;

static bool count_removed(const Schema *view, const Block *block, size_t row, void *data)
{
    Census *census = data;
    uint64_t hash = series_hash(block, view, row);
    Loser *loser = g_hash_table_lookup(census->absent, &hash);
    if (!loser) {
        loser = g_memdup2(&(Loser){.hash = hash}, sizeof *loser);
        g_hash_table_add(census->absent, loser);
    }
    loser->rows++;
    loser->last_time = block->times[row];
    return true;
}

static bool count_sent(const Schema *view, const Block *block, size_t row, void *data)
{
    Census *census = data;
    uint64_t hash = series_hash(block, view, row);
    if (series_set_add(census->sent, hash))
        g_hash_table_remove(census->absent, &hash);
    return g_hash_table_size(census->absent);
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

static bool is_accident(const Census *census)
{
    return census->kept <= g_hash_table_size(census->absent);
}

static bool count_kept(const Schema *view, const Block *block, size_t row, void *data)
{
    Census *census = data;
    uint64_t hash = series_hash(block, view, row);
    census->kept += g_hash_table_remove(census->sent, &hash);
    if (!census->example && g_hash_table_contains(census->absent, &hash))
        census->example = series_describe(view, block, row);
    return is_accident(census);
}

/* One row that has dropped out of a moving window is an event with an id, not a series. */
static gboolean is_past_event(void *loser, G_GNUC_UNUSED void *value, void *first_sent)
{
    return ((Loser *)loser)->rows == 1 && ((Loser *)loser)->last_time < *(int64_t *)first_sent;
}

static void report(Inspection *inspection, const Census *census)
{
    int64_t absent = g_hash_table_size(census->absent), rows = 0;
    GHashTableIter losers;
    g_hash_table_iter_init(&losers, census->absent);
    for (void *loser; g_hash_table_iter_next(&losers, &loser, NULL);)
        rows += ((Loser *)loser)->rows;
    const Schema *schema = inspection->draft->schema;
    const char *key = schema->columns[schema->keys[0]].name;
    inspection_report(inspection, NULL, NULL,
                      "the replacement has only %" PRId64 " of the %" PRId64 " series that have "
                      "rows there, so %" PRId64 " row%s of the rest, such as %s, would be removed. "
                      "To replace one series, use updates/where/%s/VALUE/replace/ (--where "
                      "%s=VALUE); updates/ (--mode update) removes nothing",
                      census->kept, census->kept + absent, rows, plural(rows), census->example, key,
                      key);
}

bool check_missing_series(Inspection *inspection, GError **error)
{
    if (inspection->mode != MODE_REPLACE || !inspection_removed(inspection) ||
        !inspection->stored || !inspection->stored->key_count)
        return true;
    g_autoptr(GHashTable) absent = series_set_new();
    g_autoptr(GHashTable) sent = series_set_new();
    Census census = {absent, sent, 0, NULL};
    if (!visit_removed(inspection, count_removed, &census, error))
        return false;
    Part *first = inspection->intake->batch->parts->pdata[0];
    g_hash_table_foreach_remove(absent, is_past_event, &first->times.from);
    if (!visit_sent(inspection, NULL, count_sent, &census, error))
        return false;
    if (!g_hash_table_size(absent))
        return true;

    bool done = visit_stored(inspection, inspection->cleared, NULL, count_kept, &census, error);
    if (done && is_accident(&census))
        report(inspection, &census);
    g_free(census.example);
    return done;
}
