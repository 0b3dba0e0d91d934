#include "store/change/intake/panel.h"

#include "store/input/syntax/words.h"
#include "store/table/hash.h"
#include "store/table/sort.h"

enum {
    KEYS_FOUND_MAX = 3,
    CANDIDATES_MAX = 32,
    ROWS_PER_TIME_MAX = 1 << 20, /* bounds the memory of the search */
    SAMPLE_BLOCKS = 8,
};

/* Sorted rows that can be read again and again: a batch, or one block. */
typedef struct {
    const Schema *schema;
    const Batch *batch;
    Block *block;
} Rows;

typedef struct {
    size_t columns[CANDIDATES_MAX];
    size_t count;
} Choice;

static Source *rows_open(const Rows *rows, const Choice *choice)
{
    g_autoptr(Schema) view = schema_new(rows->schema->time_name, rows->schema->time);
    int sources[CANDIDATES_MAX];
    for (size_t i = 0; i < choice->count; i++) {
        schema_add(view, &rows->schema->columns[choice->columns[i]]);
        sources[i] = (int)choice->columns[i];
    }
    if (rows->batch)
        return batch_replay(rows->batch, view);
    g_autoptr(Block) block = block_arrange(rows->block, sources, choice->count);
    return source_of_blocks(view, &block, 1);
}

static void *row_hash(const Block *block, size_t row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < block->count; i++)
        hash = vector_hash(&block->columns[i], row, hash);
    return GSIZE_TO_POINTER(hash);
}

/* Whether no two rows with one time agree in all the chosen columns. */
static bool choice_separates(const Rows *rows, const Choice *choice)
{
    g_autoptr(Source) source = rows_open(rows, choice);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int64_t time = INT64_MIN;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, NULL))
            return false;
        if (!block)
            return true;
        for (size_t row = 0; row < block->rows; row++) {
            if (block->times[row] != time)
                g_hash_table_remove_all(seen);
            time = block->times[row];
            if (!g_hash_table_add(seen, row_hash(block, row)) ||
                g_hash_table_size(seen) > ROWS_PER_TIME_MAX)
                return false;
        }
    }
}

/* Whether most rows have a time, or a value of the one chosen column, that another has too. */
static bool mostly_recurs(const Rows *rows, const Choice *choice)
{
    g_autoptr(Source) source = rows_open(rows, choice);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    int64_t total = 0, recurring = 0;
    for (Block *block; g_hash_table_size(counts) < ROWS_PER_TIME_MAX &&
                       source_next(source, &block, NULL) && block;
         block_unref(block)) {
        for (size_t row = 0; row < block->rows; row++) {
            void *value =
                choice->count ? row_hash(block, row) : GSIZE_TO_POINTER(block->times[row]);
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, value));
            recurring += count == 1 ? 2 : count > 1;
            g_hash_table_insert(counts, value, GSIZE_TO_POINTER(count + 1));
        }
        total += (int64_t)block->rows;
        if (total >= SAMPLE_BLOCKS * BLOCK_ROWS && 4 * recurring > 3 * total) {
            block_unref(block);
            break;
        }
    }
    return 2 * recurring > total;
}

static void candidates_add(Choice *candidates, const Rows *rows, bool text, bool must_recur)
{
    for (size_t i = 0; i < rows->schema->count && candidates->count < CANDIDATES_MAX; i++) {
        const Column *column = &rows->schema->columns[i];
        if ((column->type == TYPE_TEXT) == text && !name_is_calendar(column->name) &&
            (!must_recur || mostly_recurs(rows, &(Choice){{i}, 1})))
            candidates->columns[candidates->count++] = i;
    }
}

/* Extends @choice, leftmost first, by @more of the candidates from @first on. */
static bool choice_complete(const Rows *rows, const Choice *candidates, size_t first, size_t more,
                            Choice *choice)
{
    if (!more)
        return choice_separates(rows, choice);
    for (size_t i = first; i < candidates->count; i++) {
        choice->columns[choice->count++] = candidates->columns[i];
        if (choice_complete(rows, candidates, i + 1, more - 1, choice))
            return true;
        choice->count--;
    }
    return false;
}

static char *keys_search(const Rows *rows, bool certain)
{
    Choice choice = {0}, candidates = {0};
    bool times_shared = mostly_recurs(rows, &choice);
    if (times_shared || !certain)
        candidates_add(&candidates, rows, true, certain);
    /*
     * Any measurement tells a few rows apart, so numbers must at least look like codes of series.
     */
    if (times_shared && !certain)
        candidates_add(&candidates, rows, false, true);
    if (!candidates.count || !choice_separates(rows, &candidates))
        return NULL;

    for (size_t count = 1; count <= (certain ? KEYS_FOUND_MAX : 2); count++) {
        if (!choice_complete(rows, &candidates, 0, count, &choice))
            continue;
        const char *names[KEYS_FOUND_MAX + 1] = {0};
        for (size_t i = 0; i < count; i++)
            names[i] = rows->schema->columns[choice.columns[i]].name;
        return settings_join(names);
    }
    return NULL;
}

char *panel_keys_guess(const Schema *schema, const Block *block)
{
    if (block_is_ascending(schema, block))
        return NULL;
    g_autofree Pick *order = block_sort(schema, block);
    g_autoptr(Block) sorted = block_gather(&block, 1, order, block->rows);
    return keys_search(&(Rows){schema, NULL, sorted}, true);
}

char *panel_keys_find(const Batch *batch, const Schema *schema, bool certain)
{
    return keys_search(&(Rows){schema, batch, NULL}, certain);
}
