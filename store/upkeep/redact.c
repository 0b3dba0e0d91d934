#include "store/upkeep/redact.h"

#include "store/db/query.h"
#include "store/select/snapshot.h"
#include "store/table/pairs.h"

/* How many dropped columns are decoded at once. */
enum {
    DROPPED_COLUMNS_STEP = 16
};

/* What other layers have under the key of a row. */
typedef enum {
    FOUND_NOTHING,
    FOUND_ROW,
    FOUND_TOMBSTONE,
} Found;

typedef struct {
    Store *store;
    size_t depth;
    const ChunkUse *first;
    Schema *columns; /* those of all uses */
    Schema *key_view;
    Block *keys;
    GHashTable *shown; /* by Schema, which rows it shows, as an array of bool */
    bool *replaced;    /* by row, whether some use shows a patch's row in its place */
} Redaction;

static void redaction_clear(Redaction *redaction)
{
    schema_unref(redaction->columns);
    schema_unref(redaction->key_view);
    block_unref(redaction->keys);
    g_hash_table_unref(redaction->shown);
    g_free(redaction->replaced);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Redaction, redaction_clear)

/* By id up to @last_id, whether @schema has that column. */
static bool *ids_of(const Schema *schema, uint32_t last_id)
{
    bool *has = g_new0(bool, (size_t)last_id + 1);
    for (size_t i = 0; i < schema->count; i++)
        has[schema->columns[i].id] = true;
    return has;
}

static void columns_join(Schema *all, const Schema *more)
{
    all->last_id = MAX(all->last_id, more->last_id);
    g_autofree bool *has = ids_of(all, all->last_id);
    for (size_t i = 0; i < more->count; i++)
        if (!has[more->columns[i].id])
            schema_add(all, &more->columns[i]);
}

static Block *state_read_layer(const Redaction *redaction, const Segment *state, size_t depth,
                               const Schema *view, const RowFilter *filter, GError **error)
{
    return layer_read(redaction->store, &state->layers[depth], segment_key(state), view, filter,
                      error);
}

/*
 * Sets @found for each of the chunk's rows whose key the layer @depth of @state has too. Below the
 * chunk, a tombstone does not count.
 */
static bool keys_find(const Redaction *redaction, const Segment *state, size_t depth, Found *found,
                      GError **error)
{
    Interval times = block_times(redaction->keys);
    g_autoptr(Block) other = state_read_layer(redaction, state, depth, redaction->key_view,
                                              &(RowFilter){.intervals = &times, .count = 1}, error);
    if (!other)
        return false;
    size_t count;
    g_autofree Pair *pairs = blocks_pair(redaction->key_view, redaction->keys, other, &count);
    for (const Pair *pair = pairs; pair < pairs + count; pair++) {
        if (pair->old == NO_ROW || pair->new == NO_ROW)
            continue;
        if (block_mark(other, pair->new) != MARK_REMOVED)
            found[pair->old] = FOUND_ROW;
        else if (depth > redaction->depth)
            found[pair->old] = FOUND_TOMBSTONE;
    }
    return true;
}

static bool use_show(Redaction *redaction, const ChunkUse *use, GError **error)
{
    const Block *keys = redaction->keys;
    g_autofree Found *above = g_new0(Found, keys->rows + 1);
    g_autofree Found *below = g_new0(Found, keys->rows + 1);
    for (size_t depth = 0; depth < use->state->layer_count; depth++)
        if ((depth > redaction->depth || (depth < redaction->depth && keys->marks)) &&
            !keys_find(redaction, use->state, depth, depth > redaction->depth ? above : below,
                       error))
            return false;

    bool *shown = g_hash_table_lookup(redaction->shown, use->schema);
    if (!shown) {
        shown = g_new0(bool, keys->rows + 1);
        g_hash_table_insert(redaction->shown, use->schema, shown);
        columns_join(redaction->columns, use->schema);
    }
    for (size_t row = 0; row < keys->rows; row++) {
        shown[row] |= !above[row] && (below[row] || block_mark(keys, row) != MARK_REMOVED);
        redaction->replaced[row] |= above[row] == FOUND_ROW;
    }
    return true;
}

/* The rows that show in the column @id, or with 0 in any. */
static bool *rows_shown(const Redaction *redaction, uint32_t id)
{
    bool *rows = g_new0(bool, redaction->keys->rows + 1);
    GHashTableIter schemas;
    g_hash_table_iter_init(&schemas, redaction->shown);
    for (void *key, *shown; g_hash_table_iter_next(&schemas, &key, &shown);) {
        const Schema *schema = key;
        bool has = !id;
        for (size_t i = 0; !has && i < schema->count; i++)
            has = schema->columns[i].id == id;
        for (size_t row = 0; has && row < redaction->keys->rows; row++)
            rows[row] |= ((bool *)shown)[row];
    }
    return rows;
}

/* Empties the cells that are not @shown, which may be NULL for none. Whether any had a value. */
static bool cells_empty(Vector *vector, size_t rows, const bool *shown)
{
    bool had_value = false;
    for (size_t row = 0; row < rows; row++) {
        if (shown && shown[row])
            continue;
        had_value |= vector->forms[row] != FORM_EMPTY;
        vector_set(vector, row, (Cell){.form = FORM_EMPTY});
    }
    return had_value;
}

/* Sets @found if the chunk has a value in a column that no use has. */
static bool dropped_values_find(const Redaction *redaction, bool *found, GError **error)
{
    uint32_t last_id = redaction->columns->last_id;
    g_autofree bool *has = ids_of(redaction->columns, last_id);
    for (uint32_t id = 1; id <= last_id && !*found;) {
        g_autoptr(Schema) view = schema_new(NULL, redaction->columns->time);
        for (; id <= last_id && view->count < DROPPED_COLUMNS_STEP; id++)
            if (!has[id])
                schema_add(view, &(Column){.name = "", .id = id});
        if (!view->count)
            break;
        g_autoptr(Block) block = state_read_layer(redaction, redaction->first->state,
                                                  redaction->depth, view, NULL, error);
        if (!block)
            return false;
        for (size_t i = 0; i < block->count; i++)
            *found |= cells_empty(&block->columns[i], block->rows, NULL);
    }
    return true;
}

/*
 * A patch is laid over a base fastest if that has all its keys, and a column is decoded fastest if
 * it has no gaps. So a replaced row stays, with the cells of a shown row beside it. Adds it to
 * @kept, and returns whether anything is new.
 */
static bool replaced_rows_blot(const Redaction *redaction, Block *block, bool *kept)
{
    const bool *first_shown = memchr(kept, true, block->rows);
    if (!first_shown || redaction->depth)
        return false;
    bool differs = false;
    for (size_t row = 0, model = first_shown - kept; row < block->rows; row++) {
        if (kept[row])
            model = row;
        if (kept[row] || !redaction->replaced[row])
            continue;
        kept[row] = true;
        for (size_t i = 0; i < block->count; i++) {
            Vector *vector = &block->columns[i];
            if (schema_is_key(redaction->columns, i))
                continue;
            differs |= !vector_cells_equal(vector, row, vector, model);
            vector->forms[row] = vector->forms[model];
            vector->values[row] = vector->values[model];
        }
    }
    return differs;
}

static bool redaction_finish(const Redaction *redaction, Rewrite **rewrite, GError **error)
{
    const Segment *state = redaction->first->state;
    const Schema *columns = redaction->columns;
    g_autofree bool *kept = rows_shown(redaction, 0);
    size_t rows = redaction->keys->rows;
    bool is_due = false;
    bool columns_differ = g_hash_table_size(redaction->shown) > 1;
    if (!dropped_values_find(redaction, &is_due, error))
        return false;
    if (!is_due && !columns_differ && !memchr(kept, false, rows))
        return true;

    g_autoptr(Block) all =
        state_read_layer(redaction, state, redaction->depth, columns, NULL, error);
    if (!all)
        return false;
    /* One clone may have corrected a row, and another have dropped one of its columns. */
    for (size_t i = 0; columns_differ && i < columns->count; i++) {
        g_autofree bool *shown = rows_shown(redaction, columns->columns[i].id);
        for (size_t row = 0; row < rows; row++)
            shown[row] |= !kept[row]; /* whole rows are seen to below */
        is_due |= cells_empty(&all->columns[i], rows, shown);
    }
    is_due |= replaced_rows_blot(redaction, all, kept);
    if (!is_due && !memchr(kept, false, rows))
        return true;
    g_autoptr(Block) left = block_filter(all, kept);
    *rewrite =
        rewrite_new(redaction->store, &state->layers[redaction->depth], columns, left, error);
    return *rewrite;
}

bool chunk_redact(Store *store, const GArray *uses, size_t depth, Rewrite **rewrite, GError **error)
{
    const ChunkUse *first = (const ChunkUse *)uses->data;
    g_auto(Redaction) redaction = {store,
                                   depth,
                                   first,
                                   schema_copy(first->schema),
                                   schema_of_keys(first->schema),
                                   .shown = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    if (txn)
        redaction.keys =
            state_read_layer(&redaction, first->state, depth, redaction.key_view, NULL, error);
    if (!redaction.keys)
        return false;
    redaction.replaced = g_new0(bool, redaction.keys->rows + 1);
    for (size_t i = 0; i < uses->len && redaction.keys->rows; i++)
        if (!use_show(&redaction, &first[i], error))
            return false;
    return !redaction.keys->rows || redaction_finish(&redaction, rewrite, error);
}
