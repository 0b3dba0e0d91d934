/* Gathers blocks until they are half full. */
#include "store/select/pack.h"

typedef struct {
    Source source;
    Source *input;
    size_t blocks;
    bool ended;
} Pack;

static bool is_worth_passing(const Pack *pack, const Block *block)
{
    return block->rows >= pack->blocks * block_row_limit(block->count) / 2 ||
           block_text_bytes(block) >= pack->blocks * BLOCK_BYTES / 2;
}

static bool pack_next(Source *source, Block **block, GError **error)
{
    Pack *pack = (Pack *)source;
    g_autoptr(Block) packed = NULL;
    while (!pack->ended && !(packed && is_worth_passing(pack, packed))) {
        g_autoptr(Block) next = NULL;
        if (!source_next(pack->input, &next, error))
            return false;
        if (!next) {
            pack->ended = true;
        } else if (!packed && is_worth_passing(pack, next)) {
            packed = g_steal_pointer(&next);
        } else {
            packed = packed ? packed : block_new(next->count, next->rows);
            block_append(packed, next, 0, next->rows);
        }
    }
    *block = g_steal_pointer(&packed);
    return true;
}

static void pack_free(Source *source)
{
    source_free(((Pack *)source)->input);
    g_free(source);
}

Source *pack_open_large(Source *input, size_t blocks)
{
    Pack *pack = g_new0(Pack, 1);
    pack->source =
        (Source){.schema = schema_ref(input->schema), .next = pack_next, .free = pack_free};
    pack->input = input;
    pack->blocks = blocks;
    return &pack->source;
}

Source *pack_open(Source *input)
{
    return pack_open_large(input, 1);
}
