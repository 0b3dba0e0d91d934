#include "store/select/aggregate/reduce.h"

#include "store/base/text.h"
#include "store/select/aggregate/deviation.h"
#include "store/select/aggregate/median.h"

const char *const AGGREGATE_NAMES[] = {
    "mean", "min", "max", "sum", "count", "first", "last", "median", "std", NULL,
};

bool aggregates_have(const Aggregates *aggregates, Aggregate aggregate)
{
    for (size_t i = 0; i < aggregates->count; i++)
        if (aggregates->list[i] == aggregate)
            return true;
    return false;
}

static void aggregate_set_type(Aggregate aggregate, Column *column)
{
    if (aggregate == AGGREGATE_COUNT) {
        column_take_type(column, &(Column){.type = TYPE_INTEGER});
        column->unit = NULL;
    } else if (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_MEDIAN ||
               aggregate == AGGREGATE_STD) {
        column_take_type(column, &(Column){.type = TYPE_NUMBER});
    } else if (aggregate == AGGREGATE_SUM) {
        column->origin = NULL;
    }
}

/* The names that get a function's differ from each other as they did before. */
static bool name_is_kept(void *data, const char *name)
{
    const Schema *rows = data;
    for (size_t key = 0; key < rows->key_count; key++)
        if (names_match(rows->columns[rows->keys[key]].name, name))
            return true;
    return rows->time_name && names_match(rows->time_name, name);
}

static void add_aggregated(Schema *schema, const Schema *rows, Column column, Aggregate aggregate,
                           bool is_named)
{
    g_autofree char *name = g_strjoin("_", column.name, AGGREGATE_NAMES[aggregate], NULL);
    g_autofree char *other = is_named && name_is_kept((void *)rows, name)
                                 ? name_numbered(name, &(int){1}, name_is_kept, (void *)rows)
                                 : NULL;
    if (is_named && (column.identity || other)) {
        g_autofree char *identity =
            g_strjoin("\n", column_identity(&column), AGGREGATE_NAMES[aggregate], NULL);
        column.identity = g_intern_string(identity);
    }
    if (is_named)
        column.name = other ?: name;
    /* Across versions, it may be a column that is text in others. */
    if (type_is_numeric(column.type))
        aggregate_set_type(aggregate, &column);
    schema_add(schema, &column);
}

Schema *schema_aggregated(const Schema *rows, Period period, const Aggregates *aggregates)
{
    Schema *schema = schema_new(rows->time_name, rows->time);
    schema->time.precision = period_is_whole_days(period) ? PRECISION_DATE : PRECISION_SECONDS;
    schema->key_count = rows->key_count;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t key = 0; key < rows->key_count; key++)
            if (rows->keys[key] == i)
                schema->keys[key] = schema_add(schema, &rows->columns[i]);
        for (size_t each = 0; each < aggregates->count && !schema_is_key(rows, i); each++)
            add_aggregated(schema, rows, rows->columns[i], aggregates->list[each],
                           aggregates->count > 1);
    }
    return schema;
}

Reduction *reduction_new(const Schema *rows, Period period, const Aggregates *aggregates)
{
    Schema *result = schema_aggregated(rows, period, aggregates);
    Reduction reduction = {
        .rows = schema_ref(rows),
        .result = result,
        .period = period,
        .aggregates = *aggregates,
        .partial_columns = result->count * (aggregates_have(aggregates, AGGREGATE_STD) ? 3 : 2),
        .needs_whole_periods = aggregates_have(aggregates, AGGREGATE_MEDIAN),
    };
    return g_memdup2(&reduction, sizeof reduction);
}

void reduction_free(Reduction *reduction)
{
    schema_unref(reduction->rows);
    schema_unref(reduction->result);
    g_free(reduction);
}

/* One block's way through a stage. */
typedef struct {
    const Block *from;
    Block *to;
    bool from_partials, to_partials;
    size_t columns; /* of the result, and so from a partial to its count */
    PeriodGroups groups;
    bool is_row_by_row; /* each row is a group of its own, and they keep their order */
    Accumulated *values, *counts, *squares; /* one for each group */
} Passage;

static Cell cell_of_count(int64_t count)
{
    return (Cell){.digits = count, .form = FORM_INTEGER};
}

/* @count is how many values the accumulated cells stand for. */
static Cell group_to_cell(const Passage *passage, size_t group, Aggregate aggregate, int64_t count,
                          char buffer[DECIMAL128_PRINT_MAX])
{
    const Accumulated *value = &passage->values[group];
    if (aggregate == AGGREGATE_COUNT)
        return cell_of_count(count);
    if (!value->filled)
        return cell_of_text(NULL, 0);
    if (aggregate == AGGREGATE_MEAN)
        return decimal128_to_cell(decimal128_mean(value->sum, count), buffer);
    if (aggregate == AGGREGATE_STD)
        return deviation_to_cell(value->sum, passage->squares[group].sum, count, buffer);
    return aggregate == AGGREGATE_SUM ? decimal128_to_cell(value->sum, buffer) : value->chosen;
}

static inline void group_write(const Passage *passage, size_t group, Vector *result,
                               Aggregate aggregate, int64_t count)
{
    char buffer[DECIMAL128_PRINT_MAX];
    if (passage->to_partials && aggregate == AGGREGATE_STD)
        vector_set(result + 2 * passage->columns, group,
                   decimal128_to_cell(passage->squares[group].sum, buffer));
    if (passage->to_partials && (aggregate == AGGREGATE_MEAN || aggregate == AGGREGATE_STD))
        aggregate = AGGREGATE_SUM;
    Cell cell = group_to_cell(passage, group, aggregate, count, buffer);
    if (passage->to_partials) {
        vector_set(result + passage->columns, group, cell_of_count(count));
        if (count && cell.form == FORM_EMPTY)
            cell = cell_of_text(DECIMAL128_UNDEFINED, strlen(DECIMAL128_UNDEFINED));
    }
    vector_set(result, group, cell);
}

/*
 * Periods as short as the rows' own step, and partials that are already complete, leave nothing to
 * add up. Most plain decimals then stay as they are.
 */
static void column_pass(const Passage *passage, const Vector *cells, Vector *result,
                        Aggregate aggregate)
{
    const Vector from = *cells, to = *result;
    const int64_t *counts = passage->from_partials ? cells[passage->columns].values : NULL;
    const Vector to_counts = passage->to_partials ? result[passage->columns] : (Vector){0};
    bool divides = aggregate == AGGREGATE_MEAN && !passage->to_partials;
    for (size_t i = 0, row = passage->groups.first, end = passage->groups.end; row < end;
         i++, row++) {
        uint8_t form = from.forms[row];
        int64_t digits = from.values[row], count = counts ? counts[row] : form != FORM_EMPTY;
        if (form == FORM_TEXT || aggregate == AGGREGATE_COUNT || (divides && count > 1)) {
            passage->values[i] = cell_accumulate(vector_get(&from, row), aggregate);
            group_write(passage, i, result, aggregate, count);
            continue;
        }
        for (; divides && form > FORM_INTEGER && digits % 10 == 0; form--)
            digits /= 10;
        to.forms[i] = form;
        to.values[i] = digits;
        if (to_counts.values) {
            to_counts.forms[i] = FORM_INTEGER;
            to_counts.values[i] = count;
        }
    }
}

static void passage_accumulate(const Passage *passage, const Vector *cells, Aggregate aggregate,
                               Accumulated *results)
{
    if (!passage->is_row_by_row)
        column_accumulate(cells, &passage->groups, aggregate, results);
    for (size_t i = 0; passage->is_row_by_row && i < passage->groups.count; i++)
        results[i] = cell_accumulate(vector_get(cells, passage->groups.first + i), aggregate);
}

static void column_reduce(const Passage *passage, size_t source, size_t column, Aggregate aggregate)
{
    const PeriodGroups *groups = &passage->groups;
    const Vector *cells = &passage->from->columns[source];
    Vector *result = &passage->to->columns[column];
    bool is_deviation = aggregate == AGGREGATE_STD;
    if (aggregate == AGGREGATE_MEDIAN) {
        column_medians(cells, groups, result);
        return;
    }
    if (passage->is_row_by_row && !is_deviation) {
        column_pass(passage, cells, result, aggregate);
        return;
    }
    passage_accumulate(passage, cells, is_deviation ? AGGREGATE_SUM : aggregate, passage->values);
    if (passage->from_partials)
        passage_accumulate(passage, cells + passage->columns, AGGREGATE_SUM, passage->counts);
    if (is_deviation && passage->from_partials)
        passage_accumulate(passage, cells + 2 * passage->columns, AGGREGATE_SUM, passage->squares);
    else if (is_deviation)
        column_add_squares(cells, groups, passage->squares);
    for (size_t i = 0; i < groups->count; i++)
        group_write(passage, i, result, aggregate,
                    passage->from_partials ? (int64_t)passage->counts[i].sum.digits
                                           : passage->values[i].filled);
}

static bool groups_are_rows(const PeriodGroups *groups)
{
    bool are_rows = groups->count == groups->end - groups->first;
    for (size_t i = 0; are_rows && i < groups->count; i++)
        are_rows = groups->first_rows[i] == groups->first + i;
    return are_rows;
}

static void keys_copy(const Passage *passage, size_t source, size_t column)
{
    if (passage->is_row_by_row) {
        vector_append(&passage->to->columns[column], 0, &passage->from->columns[source],
                      passage->groups.first, passage->groups.count);
        return;
    }
    for (size_t i = 0; i < passage->groups.count; i++)
        vector_set(&passage->to->columns[column], i,
                   vector_get(&passage->from->columns[source], passage->groups.first_rows[i]));
}

Block *reduce_rows(const Reduction *reduction, Stage stage, const Block *block, size_t first,
                   size_t end)
{
    const Schema *rows = reduction->rows;
    bool from_partials = stage & PARTIALS_TO_RESULT, to_partials = stage & ROWS_TO_PARTIALS;
    size_t columns = reduction->result->count;
    g_auto(PeriodGroups) groups =
        groups_find(from_partials ? reduction->result : rows, reduction->period, block, first, end);
    Block *result = block_new(to_partials ? reduction->partial_columns : columns, groups.count);
    memcpy(result->times, groups.times, groups.count * sizeof(int64_t));
    result->rows = groups.count;
    for (size_t i = columns; i < result->count; i++)
        vector_clear(&result->columns[i], groups.count);

    g_autofree Accumulated *room = g_new(Accumulated, 3 * groups.count);
    const Passage passage = {
        .from = block,
        .to = result,
        .from_partials = from_partials,
        .to_partials = to_partials,
        .columns = columns,
        .groups = groups,
        .is_row_by_row = groups_are_rows(&groups),
        .values = room,
        .counts = room + groups.count,
        .squares = room + 2 * groups.count,
    };
    for (size_t i = 0, column = 0; i < rows->count; i++) {
        bool is_key = schema_is_key(rows, i);
        for (size_t each = 0; each < (is_key ? 1 : reduction->aggregates.count); each++, column++) {
            size_t source = from_partials ? column : i;
            if (is_key)
                keys_copy(&passage, source, column);
            else
                column_reduce(&passage, source, column, reduction->aggregates.list[each]);
        }
    }
    return result;
}
