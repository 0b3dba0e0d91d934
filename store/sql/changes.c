#include "store/sql/changes.h"

enum {
    KEPT_BYTES = 16 << 20, /* a larger difference is worked out again for each reading */
    FEW_ROWS = 1000,       /* are always sent alone, however small the table */
    EMPTY_KEYS_MAX = 32,   /* each way takes statements of its own */
};

struct Changes {
    const SqlRows *rows;
    char *earlier;
    Schema *keys;
    int *key_sources;
    GPtrArray *blocks; /* NULL if they are too large to keep */
    int64_t added, removed;
    GArray *empty_keys;
};

typedef struct {
    Source source;
    Source *diff;
    const int *key_sources; /* NULL for the added rows */
} Side;

static bool is_removed(const Block *block, size_t row)
{
    return block_mark(block, row) == MARK_REMOVED || block_mark(block, row) == MARK_BEFORE;
}

static void add_once(GArray *set, guint value)
{
    for (guint i = 0; i < set->len; i++)
        if (g_array_index(set, guint, i) == value)
            return;
    g_array_append_val(set, value);
}

static bool count_block(Changes *changes, const Block *block, GError **error)
{
    for (size_t row = 0; row < block->rows; row++) {
        if (!is_removed(block, row)) {
            changes->added++;
            continue;
        }
        guint empty = 0;
        for (size_t i = 0; i < changes->keys->count; i++)
            empty |= (guint)(block->columns[changes->key_sources[i]].forms[row] == FORM_EMPTY) << i;
        add_once(changes->empty_keys, empty);
        changes->removed++;
    }
    if (changes->added + changes->removed > MAX(changes->rows->count, FEW_ROWS))
        return fail(error, ERROR_REFUSED, "most have changed");
    return changes->empty_keys->len <= EMPTY_KEYS_MAX ||
           fail(error, ERROR_REFUSED, "too many of the changed ones lack keys");
}

Changes *changes_open(const SqlRows *rows, const char *earlier, GError **error)
{
    g_autofree bool *none = g_new0(bool, rows->schema->count + 1);
    g_autoptr(Changes) changes = g_new(Changes, 1);
    *changes = (Changes){.rows = rows,
                         .earlier = g_strdup(earlier),
                         .keys = schema_select(rows->schema, none),
                         .blocks = blocks_new(),
                         .empty_keys = g_array_new(false, false, sizeof(guint))};
    changes->key_sources = schema_map(changes->keys, rows->schema);

    g_autoptr(Source) diff = rows->open_changes(rows->data, earlier, error);
    for (size_t bytes = 0;;) {
        g_autoptr(Block) block = NULL;
        if (!diff || !source_next(diff, &block, error))
            return NULL;
        if (!block)
            return g_steal_pointer(&changes);
        if (!count_block(changes, block, error))
            return NULL;
        if ((bytes += block_memory_bytes(block)) > KEPT_BYTES)
            g_clear_pointer(&changes->blocks, g_ptr_array_unref);
        else
            g_ptr_array_add(changes->blocks, g_steal_pointer(&block));
    }
}

void changes_free(Changes *changes)
{
    g_free(changes->earlier);
    schema_unref(changes->keys);
    g_free(changes->key_sources);
    g_clear_pointer(&changes->blocks, g_ptr_array_unref);
    g_array_unref(changes->empty_keys);
    g_free(changes);
}

static bool side_next(Source *source, Block **next, GError **error)
{
    const Side *side = (Side *)source;
    while (!*next) {
        g_autoptr(Block) block = NULL;
        if (!source_next(side->diff, &block, error))
            return false;
        if (!block)
            break;
        g_autofree bool *keep = g_new(bool, block->rows);
        for (size_t row = 0; row < block->rows; row++)
            keep[row] = is_removed(block, row) == (side->key_sources != NULL);
        g_autoptr(Block) kept = block_filter(block, keep);
        if (kept->rows)
            *next = side->key_sources
                        ? block_arrange(kept, side->key_sources, source->schema->count)
                        : block_ref(kept);
    }
    return true;
}

static void side_free(Source *source)
{
    source_free(((Side *)source)->diff);
    g_free(source);
}

static Source *side_open(const Changes *changes, bool removed, GError **error)
{
    const SqlRows *rows = changes->rows;
    const GPtrArray *blocks = changes->blocks;
    Source *diff = blocks ? source_of_blocks(rows->schema, (Block **)blocks->pdata, blocks->len)
                          : rows->open_changes(rows->data, changes->earlier, error);
    if (!diff)
        return NULL;
    Side *side = g_new(Side, 1);
    *side = (Side){{.schema = schema_ref(removed ? changes->keys : rows->schema),
                    .next = side_next,
                    .free = side_free},
                   diff,
                   removed ? changes->key_sources : NULL};
    return &side->source;
}

static Source *open_added(void *changes, GError **error)
{
    return side_open(changes, false, error);
}

static Source *open_removed(void *changes, GError **error)
{
    return side_open(changes, true, error);
}

SqlRows changes_added(Changes *changes)
{
    return (SqlRows){open_added, changes, changes->rows->schema, .count = changes->added};
}

SqlRows changes_removed(Changes *changes)
{
    return (SqlRows){open_removed, changes, changes->keys, .count = changes->removed};
}

const GArray *changes_empty_keys(const Changes *changes)
{
    return changes->empty_keys;
}
