#include "store/change/intake/earlier_rows.h"

/* Walks the sorted rows of a source. */
typedef struct {
    Source *source;
    Block *block; /* NULL at the end */
    size_t row;
} Reader;

static void reader_clear(Reader *reader)
{
    block_unref(reader->block);
    source_free(reader->source);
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

/* Adds to @batch the rows of @all whose key is in @named. */
static bool batch_add_named(Batch *batch, const Batch *all, const Batch *named, GError **error)
{
    g_autoptr(Source) rows = batch_replay(all, all->schema);
    g_auto(Reader) keys = {.source = batch_replay(named, all->schema)};
    if (!source_next(keys.source, &keys.block, error))
        return false;
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(rows, &block, error))
            return false;
        if (!block)
            return true;
        g_autofree Pick *picks = g_new(Pick, block->rows);
        size_t count = 0;
        for (size_t row = 0; row < block->rows; row++) {
            bool found;
            if (!reader_find(&keys, block, row, &found, error))
                return false;
            picks[count] = (Pick){0, row};
            count += found;
        }
        g_autoptr(Block) kept = block_gather(&(const Block *){block}, 1, picks, count);
        if (count && !batch_add(batch, kept, error))
            return false;
    }
}

Intake *intake_add_earlier_rows(const Intake *appended, const IntakeRequest *whole, Spill *spill,
                                GError **error)
{
    g_autoptr(Intake) intake = intake_read(whole, spill, error);
    if (!intake)
        return NULL;
    g_autoptr(Batch) all = intake->batch;
    intake->batch = batch_new(all->schema, all->policy, spill);
    intake->has_earlier_rows = true;
    if (!batch_add_named(intake->batch, all, appended->batch, error) ||
        !batch_finish(intake->batch, error))
        return NULL;
    return g_steal_pointer(&intake);
}
