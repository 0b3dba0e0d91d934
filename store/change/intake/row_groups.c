#include "store/change/intake/row_groups.h"

#include "store/table/hash.h"

enum {
    GROUPS_MAX = 1 << 20, /* bounds the memory */
    SAMPLE_ROWS = 8 * BLOCK_ROWS,
};

Source *sorted_rows_open(const SortedRows *rows, const Choice *choice)
{
    g_autoptr(Schema) view = schema_new(rows->schema->time_name, rows->schema->time);
    int sources[CHOICE_MAX];
    for (size_t i = 0; i < choice->count; i++) {
        schema_add(view, &rows->schema->columns[choice->columns[i]]);
        sources[i] = (int)choice->columns[i];
    }
    if (rows->batch)
        return batch_replay(rows->batch, view);
    g_autoptr(Block) block = block_arrange(rows->block, sources, choice->count);
    return source_of_blocks(view, &block, 1);
}

int64_t rows_count_repeats(const SortedRows *rows, const Choice *choice, int64_t most)
{
    g_autoptr(Source) source = sorted_rows_open(rows, choice);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int64_t time = INT64_MIN, repeats = 0;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, NULL))
            return INT64_MAX;
        if (!block)
            return repeats;
        for (size_t row = 0; row < block->rows; row++) {
            if (block->times[row] != time)
                g_hash_table_remove_all(seen);
            time = block->times[row];
            repeats +=
                !g_hash_table_add(seen, GSIZE_TO_POINTER(row_hash(block, row, NULL, block->count)));
            if (repeats > most || g_hash_table_size(seen) > GROUPS_MAX)
                return INT64_MAX;
        }
    }
}

/* True only if all rows are alike. Equal texts may be missed, where they are held twice. */
static bool is_uniform(const Block *block)
{
    for (size_t i = 0; i < block->count; i++) {
        const Vector *cells = &block->columns[i];
        if (memcmp(cells->values, cells->values + 1, (block->rows - 1) * sizeof *cells->values) !=
                0 ||
            memcmp(cells->forms, cells->forms + 1, block->rows - 1) != 0)
            return false;
    }
    return block->count > 0;
}

GroupCounts rows_group(const SortedRows *rows, const Choice *choice)
{
    g_autoptr(Source) source = sorted_rows_open(rows, choice);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    GroupCounts groups = {0};
    void *last = NULL;
    size_t last_count = 0;
    /* A second station may begin where the first one ends, however late that is. */
    while (groups.groups < GROUPS_MAX && (groups.groups == 1 || groups.rows < SAMPLE_ROWS ||
                                          4 * groups.recurring <= 3 * groups.rows)) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, NULL) || !block)
            break;
        size_t looked_at = block->rows > 2 && is_uniform(block) ? 2 : block->rows;
        groups.rows += (int64_t)block->rows;
        groups.recurring += (int64_t)(block->rows - looked_at);
        for (size_t row = 0; row < looked_at; row++) {
            void *value = choice->count ? GSIZE_TO_POINTER(row_hash(block, row, NULL, block->count))
                                        : GSIZE_TO_POINTER(block->times[row]);
            size_t count = value == last && last_count > 1
                               ? last_count
                               : GPOINTER_TO_SIZE(g_hash_table_lookup(counts, value));
            last = value, last_count = count;
            groups.recurring += count == 1 ? 2 : count > 1;
            if (count < 2)
                g_hash_table_insert(counts, value, GSIZE_TO_POINTER(count + 1));
        }
        groups.groups = g_hash_table_size(counts);
    }
    return groups;
}
