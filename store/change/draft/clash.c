#include "store/change/draft/clash.h"

#include <inttypes.h>

#include "store/base/problems.h"
#include "store/select/diff.h"

/* Whether @changes, a block of a diff, wrote the clash's cell. */
static bool changes_wrote(const Schema *schema, const Block *changes, const Clash *clash)
{
    g_autoptr(GBytes) key = key_encode(schema, clash->row, 0, KEY_EXACT);
    size_t row = block_find_key(schema, changes, key);
    if (row == changes->rows || row_compare(schema, changes, row, clash->row, 0) != 0)
        return false;
    const Vector *cells = &changes->columns[clash->column];
    return changes->marks[row] == MARK_ADDED ||
           (changes->marks[row] == MARK_BEFORE && !vector_cells_equal(cells, row, cells, row + 1));
}

/* Of the clashes that have no writer yet. */
static Footprint *clashes_footprint(const Schema *schema, const GPtrArray *clashes,
                                    const int64_t *writers)
{
    Footprint *footprint = footprint_new();
    for (size_t i = 0; i < clashes->len; i++)
        if (!writers[i])
            footprint_add_rows(footprint, schema, ((Clash *)clashes->pdata[i])->row);
    footprint_settle(footprint);
    return footprint;
}

/* Sets each of @writers that is still 0 to the later of @sides, if that wrote the clash's cell. */
static bool sides_claim(const DiffSides *sides, const Footprint *footprint, const Schema *schema,
                        const GPtrArray *clashes, int64_t *writers, GError **error)
{
    g_autoptr(Source) diff = diff_open_within(sides, footprint, schema);
    for (Block *changes; source_next(diff, &changes, error); block_unref(changes)) {
        if (!changes)
            return true;
        for (size_t i = 0; i < clashes->len; i++)
            if (!writers[i] && changes_wrote(schema, changes, clashes->pdata[i]))
                writers[i] = sides->after->version->number;
    }
    return false;
}

static bool writers_find(const Draft *draft, const GPtrArray *clashes, int64_t *writers,
                         GError **error)
{
    int64_t dataset = draft->parent->dataset;
    g_autoptr(Footprint) footprint = clashes_footprint(draft->schema, clashes, writers);
    for (int64_t number = draft->parent->number, earlier; number && footprint->times->len;
         number = earlier) {
        g_autoptr(Version) version = version_load(draft->store, dataset, number, error);
        if (!version || !version_before(draft->store, dataset, number, &earlier, error))
            return false;
        if (!schema_same_key(version->schema, draft->schema) ||
            (earlier == number - 1 && !footprint_is_touched(footprint, version)))
            continue;
        g_auto(DiffSides) sides = {0};
        if (!diff_sides_open(&sides, draft->store, dataset, earlier, number, error) ||
            !sides_claim(&sides, footprint, draft->schema, clashes, writers, error))
            return false;
        footprint_free(footprint);
        footprint = clashes_footprint(draft->schema, clashes, writers);
    }
    return true;
}

static void clash_report(Problems *problems, const Schema *schema, const Clash *clash,
                         int64_t writer)
{
    g_autofree char *where = key_describe(schema, clash->row, 0);
    g_autofree char *stored = cell_dup(vector_get(&clash->row->columns[clash->column], 0));
    g_autofree char *stored_shown = text_excerpt(stored, strlen(stored));
    g_autofree char *sent_shown = text_excerpt(clash->sent, strlen(clash->sent));
    json_t *problem = problems_add(
        problems, 0, schema->columns[clash->column].name,
        "at %s, \"%s\" would replace \"%s\" from version %" PRId64 "%s", where, sent_shown,
        stored_shown, writer,
        problems->count ? "" : ". Insert only fills gaps: to overwrite, use updates/merge/");

    json_t *keys = json_object();
    for (size_t key = 0; key < schema->key_count; key++) {
        g_autofree char *value = cell_dup(vector_get(&clash->row->columns[schema->keys[key]], 0));
        json_object_set_new(keys, schema->columns[schema->keys[key]].name, json_string(value));
    }
    g_autofree char *time =
        schema->time_name ? time_dup(&schema->time, clash->row->times[0]) : NULL;
    json_object_update_new(problem,
                           json_pack("{s:s? s:o s:s s:s s:I}", "time", time, "keys", keys, "stored",
                                     stored, "sent", clash->sent, "version", (json_int_t)writer));
}

bool clashes_check(const Draft *draft, const PatchStats *stats, const char *input_name,
                   GError **error)
{
    if (!stats->clash_count)
        return true;
    int64_t writers[PROBLEMS_LISTED] = {0};
    if (!writers_find(draft, stats->clashes, writers, error))
        return false;

    g_auto(Problems) problems = {0};
    for (size_t i = 0; i < stats->clashes->len; i++)
        clash_report(&problems, draft->schema, stats->clashes->pdata[i],
                     writers[i] ? writers[i] : draft->parent->number);
    problems.count = stats->clash_count;
    return problems_check(&problems, ERROR_CLASH, input_name, error);
}
