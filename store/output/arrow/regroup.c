#include "store/output/arrow/regroup.h"

enum {
    GROUP_CELLS = 1 << 19
};

typedef struct {
    Source source;
    Source *rows;
    Block *block;
    size_t first; /* of its rows that are left */
    bool is_done;
} Regroup;

/* How many of @most rows it takes to fill a group that has @text_bytes, to which they are added. */
static size_t rows_fit(const Block *block, size_t first, size_t most, size_t *text_bytes)
{
    g_autofree size_t *lengths = g_new0(size_t, most);
    for (const Vector *vector = block->columns; vector < block->columns + block->count; vector++) {
        for (size_t i = 0; vector->text_bytes && i < most; i++) {
            if (vector->forms[first + i] == FORM_TEXT)
                lengths[i] += vector_get(vector, first + i).length;
        }
    }
    size_t rows = 0;
    while (rows < most && *text_bytes < BLOCK_BYTES)
        *text_bytes += lengths[rows++];
    return rows;
}

/* Leaves no block only at the end. */
static bool regroup_advance(Regroup *regroup, GError **error)
{
    if (regroup->is_done || (regroup->block && regroup->first < regroup->block->rows))
        return true;
    g_clear_pointer(&regroup->block, block_unref);
    regroup->first = 0;
    if (!source_next(regroup->rows, &regroup->block, error))
        return false;
    regroup->is_done = !regroup->block;
    return true;
}

static bool regroup_next(Source *source, Block **block, GError **error)
{
    Regroup *regroup = (Regroup *)source;
    size_t limit = MIN(GROUP_CELLS / (source->schema->count + 1), BLOCK_ROWS);
    g_autoptr(Block) group = NULL;
    for (size_t held = 0, text_bytes = 0; held < limit && text_bytes < BLOCK_BYTES;) {
        if (!regroup_advance(regroup, error))
            return false;
        const Block *from = regroup->block;
        if (!from)
            break;
        size_t most = MIN(limit - held, from->rows - regroup->first);
        size_t rows = rows_fit(from, regroup->first, most, &text_bytes);
        if (rows == limit)
            group = block_slice(from, regroup->first, rows);
        else
            block_append(group = group ?: block_new(from->count, limit), from, regroup->first,
                         rows);
        regroup->first += rows;
        held += rows;
    }
    *block = g_steal_pointer(&group);
    return true;
}

static void regroup_free(Source *source)
{
    g_clear_pointer(&((Regroup *)source)->block, block_unref);
    g_free(source);
}

Source *regroup_open(Source *rows)
{
    Regroup *regroup = g_new(Regroup, 1);
    *regroup = (Regroup){
        .source = {.schema = schema_ref(rows->schema), .next = regroup_next, .free = regroup_free},
        .rows = rows};
    return &regroup->source;
}
