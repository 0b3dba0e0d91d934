#include "store/read/reduce.h"

static Cell cell_of_count(int64_t count)
{
    return (Cell){.digits = count, .form = FORM_INTEGER};
}

/* @count is how many values the folded cells stand for. */
static Cell folded_to_cell(const Folded *folded, Aggregate aggregate, int64_t count,
                           char buffer[WIDE_PRINT_MAX])
{
    if (aggregate == AGGREGATE_COUNT)
        return cell_of_count(count);
    if (!folded->filled)
        return cell_of_text(NULL, 0);
    if (aggregate == AGGREGATE_MEAN)
        return wide_to_cell(wide_mean(folded->sum, count), buffer);
    return aggregate == AGGREGATE_SUM ? wide_to_cell(folded->sum, buffer) : folded->chosen;
}

/* One column's way through a stage. Only parts have counts. */
typedef struct {
    Aggregate aggregate;
    const Vector *cells, *counts;
    Vector *result, *result_counts;
} Passage;

/* @folded has room for two for each group. */
static void column_reduce(const Passage *passage, const Groups *groups, Folded *folded)
{
    Folded *counted = folded + groups->count;
    column_fold(passage->cells, groups, passage->aggregate, folded);
    if (passage->counts)
        column_fold(passage->counts, groups, AGGREGATE_SUM, counted);

    for (size_t i = 0; i < groups->count; i++) {
        int64_t count = passage->counts ? (int64_t)counted[i].sum.digits : folded[i].filled;
        char buffer[WIDE_PRINT_MAX];
        Cell cell = folded_to_cell(&folded[i], passage->aggregate, count, buffer);
        if (passage->result_counts) {
            vector_set(passage->result_counts, i, cell_of_count(count));
            if (count && cell.form == FORM_EMPTY)
                cell = cell_of_text(WIDE_UNDEFINED, strlen(WIDE_UNDEFINED));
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
    bool from_parts = stage & PARTS_TO_RESULT, to_parts = stage & ROWS_TO_PARTS;
    bool defers_mean = to_parts && reduction->aggregate == AGGREGATE_MEAN;
    g_auto(Groups) groups = groups_find(reduction->schema, reduction->period, block, first, end);
    Block *result = block_new(to_parts ? 2 * columns : columns, groups.count);
    memcpy(result->times, groups.times, groups.count * sizeof(int64_t));
    result->rows = groups.count;

    g_autofree Folded *folded = g_new(Folded, 2 * groups.count);
    for (size_t i = 0; i < columns; i++) {
        Passage passage = {
            .aggregate = defers_mean ? AGGREGATE_SUM : reduction->aggregate,
            .cells = &block->columns[i],
            .counts = from_parts ? &block->columns[columns + i] : NULL,
            .result = &result->columns[i],
            .result_counts = to_parts ? &result->columns[columns + i] : NULL,
        };
        if (schema_is_key(reduction->schema, i))
            keys_copy(&passage, &groups);
        else
            column_reduce(&passage, &groups, folded);
    }
    return result;
}
