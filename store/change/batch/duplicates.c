#include "store/change/batch/duplicates.h"

#include <inttypes.h>

void repeats_move(Repeats *repeats, Repeats *from)
{
    problems_move(&repeats->refused, &from->refused, 0);
    repeats->dropped += from->dropped;
}

void deduplicator_clear(Deduplicator *deduplicator)
{
    deduplicator->last_block = NULL;
    g_auto(Picked) rest = deduplicator_take(deduplicator);
}

static void deduplicator_report(Deduplicator *deduplicator, const Block *block, size_t row)
{
    Problems *refused = &deduplicator->repeats->refused;
    if (refused->count >= PROBLEMS_LISTED) {
        refused->count++;
        return;
    }
    g_autofree char *key = key_describe(deduplicator->schema, block, row);
    if (!block->lines) {
        problems_add(refused, 0, NULL, "several rows have the key %s", key);
        return;
    }
    int64_t other = deduplicator->last_block->lines[deduplicator->last_row];
    json_t *problem =
        problems_add(refused, block->lines[row], NULL,
                     "line %" PRId64 " and line %" PRId64 " are duplicates: both have "
                     "the key %s",
                     other, block->lines[row], key);
    json_object_set_new(problem, "other_line", json_integer(other));
}

void deduplicator_add(Deduplicator *deduplicator, const Block *block, Pick pick, bool report)
{
    if (!deduplicator->picks)
        deduplicator->picks = g_array_sized_new(false, false, sizeof(Pick), BLOCK_ROWS);

    if (!deduplicator_repeats(deduplicator, block, pick.row)) {
        deduplicator->ordinal = 0;
    } else if (deduplicator->policy == DUPLICATES_FIRST ||
               deduplicator->policy == DUPLICATES_LAST) {
        deduplicator->repeats->dropped++;
        if (deduplicator->policy == DUPLICATES_LAST)
            g_array_index(deduplicator->picks, Pick, deduplicator->picks->len - 1) = pick;
        return;
    } else {
        if (deduplicator->policy == DUPLICATES_REFUSE && report)
            deduplicator_report(deduplicator, block, pick.row);
        deduplicator->ordinal++;
    }

    if (deduplicator->ordinal) {
        if (!deduplicator->ordinals)
            deduplicator->ordinals = g_array_new(false, true, sizeof(int64_t));
        g_array_set_size(deduplicator->ordinals, deduplicator->picks->len);
        g_array_append_val(deduplicator->ordinals, deduplicator->ordinal);
    }
    g_array_append_val(deduplicator->picks, pick);
    deduplicator->last_block = block;
    deduplicator->last_row = pick.row;
}

Picked deduplicator_take(Deduplicator *deduplicator)
{
    g_autoptr(Block) earlier = deduplicator->held;
    deduplicator->held = deduplicator->last_block ? block_ref(deduplicator->last_block) : NULL;
    return (Picked){g_steal_pointer(&deduplicator->picks),
                    g_steal_pointer(&deduplicator->ordinals)};
}

void picked_clear(Picked *picked)
{
    g_clear_pointer(&picked->picks, g_array_unref);
    g_clear_pointer(&picked->ordinals, g_array_unref);
}

Block *picked_gather(const Picked *picked, const Block *const *from, size_t blocks)
{
    Block *block =
        block_gather(from, blocks, (const Pick *)picked->picks->data, picked->picks->len);
    g_clear_pointer(&block->ordinals, g_free);
    if (picked->ordinals)
        memcpy(block_with_ordinals(block), picked->ordinals->data,
               picked->ordinals->len * sizeof(int64_t));
    return block;
}
