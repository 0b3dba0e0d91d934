#include "store/select/aggregate/reduce.h"

static Cell cell_of_count(int64_t count)
{
    return (Cell){.digits = count, .form = FORM_INTEGER};
}

/* @count is how many values the accumulated cells stand for. */
static Cell accumulated_to_cell(const Accumulated *accumulated, Aggregate aggregate, int64_t count,
                                char buffer[DECIMAL128_PRINT_MAX])
{
    if (aggregate == AGGREGATE_COUNT)
        return cell_of_count(count);
    if (!accumulated->filled)
        return cell_of_text(NULL, 0);
    if (aggregate == AGGREGATE_MEAN)
        return decimal128_to_cell(decimal128_mean(accumulated->sum, count), buffer);
    return aggregate == AGGREGATE_SUM ? decimal128_to_cell(accumulated->sum, buffer)
                                      : accumulated->chosen;
}

/* One column's way through a stage. Only partials have counts. */
typedef struct {
    Aggregate aggregate;
    const Vector *cells, *counts;
    Vector *result, *result_counts;
} Passage;

/* @accumulated has room for two for each group. */
static void column_reduce(const Passage *passage, const Groups *groups, Accumulated *accumulated)
{
    Accumulated *counted = accumulated + groups->count;
    column_accumulate(passage->cells, groups, passage->aggregate, accumulated);
    if (passage->counts)
        column_accumulate(passage->counts, groups, AGGREGATE_SUM, counted);

    for (size_t i = 0; i < groups->count; i++) {
        int64_t count = passage->counts ? (int64_t)counted[i].sum.digits : accumulated[i].filled;
        char buffer[DECIMAL128_PRINT_MAX];
        Cell cell = accumulated_to_cell(&accumulated[i], passage->aggregate, count, buffer);
        if (passage->result_counts) {
            vector_set(passage->result_counts, i, cell_of_count(count));
            if (count && cell.form == FORM_EMPTY)
                cell = cell_of_text(DECIMAL128_UNDEFINED, strlen(DECIMAL128_UNDEFINED));
        }
        vector_set(passage->result, i, cell);
    }
}

static void keys_copy(const Passage *passage, const Groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        vector_set(passage->result, i, vector_get(passage->cells, groups->first_rows[i]));
    if (passage->result_counts)
        vector_clear(passage->result_counts, groups->count);
}

Block *reduce_rows(const Reduction *reduction, Stage stage, const Block *block, size_t first,
                   size_t end)
{
    size_t columns = reduction->schema->count;
    bool from_partials = stage & PARTIALS_TO_RESULT, to_partials = stage & ROWS_TO_PARTIALS;
    bool defers_mean = to_partials && reduction->aggregate == AGGREGATE_MEAN;
    g_auto(Groups) groups = groups_find(reduction->schema, reduction->period, block, first, end);
    Block *result = block_new(to_partials ? 2 * columns : columns, groups.count);
    memcpy(result->times, groups.times, groups.count * sizeof(int64_t));
    result->rows = groups.count;

    g_autofree Accumulated *accumulated = g_new(Accumulated, 2 * groups.count);
    for (size_t i = 0; i < columns; i++) {
        Passage passage = {
            .aggregate = defers_mean ? AGGREGATE_SUM : reduction->aggregate,
            .cells = &block->columns[i],
            .counts = from_partials ? &block->columns[columns + i] : NULL,
            .result = &result->columns[i],
            .result_counts = to_partials ? &result->columns[columns + i] : NULL,
        };
        if (schema_is_key(reduction->schema, i))
            keys_copy(&passage, &groups);
        else
            column_reduce(&passage, &groups, accumulated);
    }
    return result;
}
