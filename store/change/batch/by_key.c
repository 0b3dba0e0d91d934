#include "store/change/batch/by_key.h"

enum {
    FEW_ROWS = 2048
};

/* Walks the sorted rows of a source. */
typedef struct {
    Source *source;
    Block *block; /* NULL at the end */
    size_t row;
} Reader;

static void reader_clear(Reader *reader)
{
    block_unref(reader->block);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

/* Moves on to the key of that row of @block, and says whether the reader has it. */
static bool reader_find(Reader *reader, const Block *block, size_t row, bool *found, GError **error)
{
    int order = -1;
    while (reader->block && (order = row_compare_key(reader->source->schema, reader->block,
                                                     reader->row, block, row)) < 0) {
        if (++reader->row < reader->block->rows)
            continue;
        block_unref(reader->block);
        reader->row = 0;
        if (!source_next(reader->source, &reader->block, error))
            return false;
    }
    *found = order == 0;
    return true;
}

Schema *batch_key_view(const Batch *batch)
{
    return schema_of_keys(batch->schema);
}

Batch *batch_pick_by_key(const Batch *all, Source *others, bool shared, GError **error)
{
    g_autoptr(Batch) picked = batch_new(all->schema, all->policy, all->spill);
    g_autoptr(Source) rows = batch_replay(all, all->schema);
    g_autofree int *key_places = schema_map(others->schema, all->schema);
    g_auto(Reader) reader = {.source = others};
    if (!source_next(others, &reader.block, error))
        return NULL;
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(rows, &block, error))
            return NULL;
        if (!block)
            return batch_finish(picked, error) ? g_steal_pointer(&picked) : NULL;
        g_autoptr(Block) keys = block_arrange(block, key_places, others->schema->count);
        g_autofree bool *keep = g_new(bool, block->rows);
        for (size_t row = 0; row < block->rows; row++) {
            if (!reader_find(&reader, keys, row, &keep[row], error))
                return NULL;
            keep[row] = keep[row] == shared;
        }
        g_autoptr(Block) kept = block_filter(block, keep);
        if (kept->rows && !batch_add(picked, kept, error))
            return NULL;
    }
}

Footprint *batch_footprint(const Batch *batch, GError **error)
{
    g_autoptr(Footprint) footprint = footprint_new();
    g_autoptr(Schema) view = batch_key_view(batch);
    for (size_t i = 0; i < batch->parts->len; i++) {
        const Part *part = batch->parts->pdata[i];
        /* A few rows may lie far apart, so that their chunk's ranges say little. */
        if (batch->rows <= FEW_ROWS) {
            g_autoptr(Block) block = part_read(part, view, false, error);
            if (!block)
                return NULL;
            footprint_add_rows(footprint, view, block);
            continue;
        }
        footprint_add_times(footprint, part->times);
        for (size_t chunk = 0; chunk < part->count; chunk++)
            footprint_add_series(footprint, part->chunks[chunk].segment->series);
    }
    footprint_settle(footprint);
    return g_steal_pointer(&footprint);
}
