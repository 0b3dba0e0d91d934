/* A column that has had one value so far, and now takes another, may be a key that nobody set. */
#include <inttypes.h>

#include "store/change/accident/checks.h"
#include "store/change/accident/identity.h"
#include "store/change/batch/by_key.h"

/* Finds the one value of a column, other than any that is @ignored. */
typedef struct {
    const char *column, *ignored;
    GHashTable *series;   /* the sent ones; stored rows of others do not count */
    Footprint *footprint; /* of those */
    bool first_only;
    char *value;
    bool varies;
} Constant;

static void constant_clear(Constant *constant)
{
    footprint_free(constant->footprint);
    g_free(constant->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Constant, constant_clear)

static bool cell_spells(Cell cell, const char *text)
{
    return text && cell_equal(cell, cell_of_text(text, strlen(text)));
}

static bool constant_visit(const Schema *view, const Block *block, size_t row, void *data)
{
    Constant *constant = data;
    Cell cell = vector_get(&block->columns[schema_find(view, constant->column)], row);
    if (cell.form == FORM_EMPTY || cell_spells(cell, constant->ignored) ||
        cell_spells(cell, constant->value))
        return true;
    uint64_t series = constant->series ? series_hash(block, view, row) : 0;
    if (constant->series && !g_hash_table_contains(constant->series, &series))
        return true;
    constant->varies = constant->value;
    if (!constant->value)
        constant->value = cell_dup(cell);
    return !constant->varies && !constant->first_only;
}

static void report(Inspection *inspection, const SentInput *input, const char *column,
                   const char *where, const char *first, const char *second)
{
    const Schema *schema = inspection->draft->schema;
    const char *names[LIMIT_KEY_COLUMNS + 2] = {0};
    for (size_t key = 0; key < schema->key_count; key++)
        names[key] = schema->columns[schema->keys[key]].name;
    names[schema->key_count] = column;
    g_autofree char *keys = settings_join(names);
    g_autofree char *old = cell_excerpt(cell_of_text(first, strlen(first)));
    g_autofree char *new = cell_excerpt(cell_of_text(second, strlen(second)));
    inspection_report(inspection, input, column,
                      "column \"%s\" has been \"%s\" in %s, and rows with \"%s\" would %s "
                      "those. If that is a second series, set `keys = %s` in dataset.ini",
                      column, old, where, new,
                      inspection_passes_over(inspection) ? "be left out in favour of"
                                                         : "take the place of",
                      keys);
}

/* Where stored rows and sent ones contend. */
static Interval times_contended(const Inspection *inspection)
{
    const PatchStats *stats = inspection->stats;
    if (!inspection_passes_over(inspection))
        return interval_is_empty(stats->overwritten_times) ? stats->touched
                                                           : stats->overwritten_times;
    Interval sent = INTERVAL_NONE;
    const SentInput *input;
    for (size_t i = 0; (input = inspection_input(inspection, i)); i++)
        sent = interval_join(sent, input->times);
    return sent;
}

/*
 * A second shop's first file is accepted if it has a day to itself. Its id is then stored too, and
 * must not let each shop overwrite the other from then on. @first has the id that would lose.
 */
static bool check_two_sources(Inspection *inspection, Constant *first, const char *second,
                              GError **error)
{
    g_auto(Constant) sent = {.column = first->column};
    first->ignored = second;
    first->varies = false;
    if (!visit_sent(inspection, sent.column, constant_visit, &sent, error) ||
        (!sent.varies && !visit_stored(inspection, INTERVAL_ALL, first->footprint, first->column,
                                       constant_visit, first, error)))
        return false;
    if (!sent.varies && !first->varies)
        report(inspection, NULL, first->column, "other rows", first->value, second);
    return true;
}

/* The sent series are read whole only once the input is known to bring exactly one other value. */
static bool check_column(Inspection *inspection, const char *column, GError **error)
{
    g_autoptr(GHashTable) series = inspection->stored->key_count ? series_set_new() : NULL;
    g_auto(Constant) stored = {.column = column, .series = series, .first_only = true};
    stored.footprint = batch_footprint(inspection->intake->batch, error);
    if (!stored.footprint ||
        (series && !visit_sent(inspection, NULL, series_collect, series, error)) ||
        !visit_stored(inspection, times_contended(inspection), stored.footprint, column,
                      constant_visit, &stored, error))
        return false;
    /* A moving window whose newest rows have another value is still the same source. */
    g_auto(Constant) sent = {.column = column,
                             .ignored = inspection_passes_over(inspection) ? NULL : stored.value};
    if (stored.value && !visit_sent(inspection, column, constant_visit, &sent, error))
        return false;
    if (sent.varies || !sent.value || g_str_equal(sent.value, stored.value))
        return true;
    stored.first_only = false;
    if (!visit_stored(inspection, INTERVAL_ALL, stored.footprint, column, constant_visit, &stored,
                      error))
        return false;
    if (!stored.varies)
        report(inspection, NULL, column, "every row", stored.value, sent.value);
    return !stored.varies || !name_is_identifier(column) ||
           check_two_sources(inspection, &stored, sent.value, error);
}

/*
 * By its name, or as any text in a dataset that has no keys yet. A number that has not varied so
 * far, such as rain, is a measurement.
 */
static bool may_name_source(const Inspection *inspection, const Column *column)
{
    const Interval *cleared = &inspection->cleared;
    bool replaces_all = cleared->from == INT64_MIN && cleared->to == INT64_MAX;
    return name_is_identifier(column->name) ||
           (column->type == TYPE_TEXT && !inspection->draft->schema->key_count && !replaces_all &&
            !name_is_remark(column->name));
}

static bool is_suspect(const Inspection *inspection, size_t index)
{
    const Schema *schema = inspection->draft->schema;
    const Column *column = &schema->columns[index];
    const PatchStats *stats = inspection->stats;
    int64_t overwritten = stats->overwritten[index];
    bool takes_over =
        inspection_removed(inspection) && stats->counts.added && !stats->counts.unchanged;
    bool passes_over = inspection_passes_over(inspection);
    if ((!overwritten && !takes_over && !passes_over) || schema_is_key(schema, index) ||
        !may_name_source(inspection, column) || schema_find(inspection->stored, column->name) < 0 ||
        schema_find(inspection->intake->batch->schema, column->name) < 0)
        return false;
    if (passes_over)
        return name_is_identifier(column->name) || stats->counts.unchanged > 1;
    return name_is_identifier(column->name) ? inspection_loses_values(inspection, (int)index)
                                            : overwritten > 1;
}

/* The one value of @column at both ends of an input, or NULL. */
static char *input_constant(const SentInput *input, const char *column)
{
    g_auto(Constant) constant = {.column = column};
    if (schema_find(input->schema, column) < 0)
        return NULL;
    for (size_t row = 0; row < input->head->rows && !constant.varies; row++)
        constant_visit(input->schema, input->head, row, &constant);
    if (!constant.varies)
        constant_visit(input->schema, input->tail, input->tail->rows - 1, &constant);
    return constant.varies ? NULL : g_steal_pointer(&constant.value);
}

/* Within one change, a later file may overwrite an earlier one. */
static void compare_inputs(Inspection *inspection, const char *column)
{
    const SentInput *later;
    for (size_t i = 1; (later = inspection_input(inspection, i)); i++) {
        const SentInput *earlier = inspection_input(inspection, i - 1);
        g_autofree char *first = input_constant(earlier, column);
        g_autofree char *second = input_constant(later, column);
        if (first && second && !g_str_equal(first, second) &&
            interval_overlaps(earlier->times, later->times) &&
            earlier->first_series == later->first_series) {
            report(inspection, later, column, "the file before", first, second);
            return;
        }
    }
}

bool check_second_id(Inspection *inspection, GError **error)
{
    const Schema *schema = inspection->draft->schema;
    const GStrv keys = inspection->settings->keys;
    if (inspection->mode == MODE_DELETE || (keys && !keys[0]))
        return true;
    for (size_t i = 0; i < schema->count; i++) {
        const Column *column = &schema->columns[i];
        if (inspection->inputs_overlap && !schema_is_key(schema, i) &&
            may_name_source(inspection, column))
            compare_inputs(inspection, column->name);
        if (inspection->stored && is_suspect(inspection, i) &&
            !check_column(inspection, column->name, error))
            return false;
    }
    return true;
}
