#include "store/select/shape/wide.h"

#include "store/base/problems.h"
#include "store/base/text.h"
#include "store/select/aggregate/whole_periods.h"

typedef struct {
    Schema *rows, *result;
    Census *census;
} Wide;

static size_t value_columns(const Schema *rows)
{
    return rows->count - rows->key_count;
}

bool wide_check(G_GNUC_UNUSED const Block *block, G_GNUC_UNUSED uint32_t *series,
                const Census *census, void *rows, GError **error)
{
    int64_t columns = (int64_t)(census->tallies->len * value_columns(rows)) + 1;
    if (columns > LIMIT_COLUMNS)
        return fail(error, ERROR_REFUSED,
                    "wide/: that would be more than %d columns: narrow it with where/ or columns/",
                    LIMIT_COLUMNS);
    return census->moments * columns <= LIMIT_SHAPED_CELLS ||
           fail(error, ERROR_REFUSED,
                "wide/: that would be more than %d million cells: narrow it with range/, where/ or "
                "columns/, or bring the series to the same times with every/",
                LIMIT_SHAPED_CELLS / 1000000);
}

/* @prefix may be NULL. */
static char *series_name(const Census *census, size_t number, const char *prefix)
{
    GString *name = g_string_new(prefix);
    for (size_t key = 0; key < census->schema->key_count; key++) {
        g_autofree char *value = cell_dup(census_name(census, number, key));
        g_string_append_printf(name, "%s%s", name->len ? "_" : "", *value ? value : "empty");
    }
    return g_string_free(name, false);
}

static bool name_is_taken(void *folded_names, const char *name)
{
    g_autofree char *folded = name_casefold(name);
    return g_hash_table_contains(folded_names, folded);
}

/* A name that occurs again gets a number, but never one that another series has as its own. */
static void names_make_distinct(Schema *schema)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree bool *repeats = g_new(bool, schema->count + 1);
    g_hash_table_insert(taken, name_casefold(schema->time_name), GINT_TO_POINTER(1));
    for (size_t i = 0; i < schema->count; i++)
        repeats[i] =
            !g_hash_table_insert(taken, name_casefold(schema->columns[i].name), GINT_TO_POINTER(1));
    for (size_t i = 0; i < schema->count; i++) {
        if (!repeats[i])
            continue;
        g_autofree char *name = schema->columns[i].name;
        char *folded = name_casefold(name);
        int number = GPOINTER_TO_INT(g_hash_table_lookup(taken, folded));
        schema->columns[i].name = name_numbered(name, &number, name_is_taken, taken);
        g_hash_table_insert(taken, folded, GINT_TO_POINTER(number));
        g_hash_table_insert(taken, name_casefold(schema->columns[i].name), GINT_TO_POINTER(1));
    }
}

static Schema *schema_widened(const Schema *rows, const Census *census, GError **error)
{
    g_autoptr(Schema) schema = schema_new(rows->time_name, rows->time);
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t number = 0; number < census->tallies->len && !schema_is_key(rows, i);
             number++) {
            Column column = rows->columns[i];
            g_autofree char *name =
                series_name(census, number, value_columns(rows) > 1 ? column.name : NULL);
            if (strlen(name) > LIMIT_COLUMN_NAME_BYTES) {
                g_autofree char *shown = text_excerpt(name, strlen(name));
                error_set(error, ERROR_REFUSED,
                          "wide/: \"%s\" is too long for a column's name, which has up to %d bytes",
                          shown, LIMIT_COLUMN_NAME_BYTES);
                return NULL;
            }
            column.name = name;
            column.identity = NULL;
            schema_add(schema, &column);
        }
    }
    names_make_distinct(schema);
    return g_steal_pointer(&schema);
}

/*
 * Sets the row of the result that each row of @block goes to, and counts those. Rows with one key
 * follow one another, and each gets a row of its own, so that no value hides another.
 */
static size_t rows_place(const Block *block, const uint32_t *series, uint32_t *places)
{
    uint32_t first = 0, end = 0;
    for (size_t row = 0; row < block->rows; row++) {
        if (!row || block->times[row] != block->times[row - 1])
            places[row] = first = end;
        else
            places[row] = series[row] == series[row - 1] ? places[row - 1] + 1 : first;
        end = MAX(end, places[row] + 1);
    }
    return end;
}

static Block *widen(const Block *block, const void *data, GError **error)
{
    const Wide *wide = data;
    g_autofree uint32_t *series = census_number_rows(wide->census, wide->rows, block);
    g_autofree uint32_t *places = g_new(uint32_t, block->rows);
    size_t rows = rows_place(block, series, places);
    if (rows * wide->result->count > LIMIT_PERIOD_CELLS) {
        error_set(error, ERROR_REFUSED,
                  "wide/: a series has too many rows with one time: join them with every/");
        return NULL;
    }
    Block *result = block_new(wide->result->count, rows);
    result->rows = rows;
    for (size_t row = 0; row < block->rows; row++)
        result->times[places[row]] = block->times[row];
    for (size_t i = 0; i < result->count; i++)
        vector_clear(&result->columns[i], rows);

    Vector *columns = result->columns;
    for (size_t i = 0; i < block->count; i++) {
        if (schema_is_key(wide->rows, i))
            continue;
        const Vector cells = block->columns[i];
        for (size_t row = 0; row < block->rows; row++)
            vector_set(&columns[series[row]], places[row], vector_get(&cells, row));
        columns += wide->census->tallies->len;
    }
    return result;
}

static void wide_free(void *data)
{
    Wide *wide = data;
    schema_unref(wide->rows);
    schema_unref(wide->result);
    census_unref(wide->census);
    g_free(wide);
}

Source *wide_open(Source *input, const Census *census, GError **error)
{
    Schema *result = schema_widened(input->schema, census, error);
    if (!result) {
        source_free(input);
        return NULL;
    }
    Wide wide = {schema_ref(input->schema), result, census_ref(census)};
    return whole_periods_open(input, (PeriodWork){.name = "wide/",
                                                  .result = result,
                                                  .apply = widen,
                                                  .data = g_memdup2(&wide, sizeof wide),
                                                  .free = wide_free});
}
