#include "store/write/duplicates.h"

#include <inttypes.h>

void repeats_move(Repeats *repeats, Repeats *from)
{
    problems_move(&repeats->refused, &from->refused, 0);
    repeats->dropped += from->dropped;
}

void picker_clear(Picker *picker)
{
    picker->last_block = NULL;
    g_auto(Picked) rest = picker_take(picker);
}

static void picker_report(Picker *picker, const Block *block, size_t row)
{
    Problems *refused = &picker->repeats->refused;
    if (refused->count >= PROBLEMS_LISTED) {
        refused->count++;
        return;
    }
    g_autofree char *key = key_describe(picker->schema, block, row);
    if (!block->lines) {
        problems_add(refused, 0, NULL, "several rows have the key %s", key);
        return;
    }
    int64_t other = picker->last_block->lines[picker->last_row];
    json_t *problem =
        problems_add(refused, block->lines[row], NULL,
                     "line %" PRId64 " and line %" PRId64 " are duplicates: both have "
                     "the key %s",
                     other, block->lines[row], key);
    json_object_set_new(problem, "other_line", json_integer(other));
}

void picker_add(Picker *picker, const Block *block, Pick pick, bool news)
{
    if (!picker->picks)
        picker->picks = g_array_sized_new(false, false, sizeof(Pick), BLOCK_ROWS);

    if (!picker_repeats(picker, block, pick.row)) {
        picker->ordinal = 0;
    } else if (picker->policy == DUPLICATES_FIRST || picker->policy == DUPLICATES_LAST) {
        picker->repeats->dropped++;
        if (picker->policy == DUPLICATES_LAST)
            g_array_index(picker->picks, Pick, picker->picks->len - 1) = pick;
        return;
    } else {
        if (picker->policy == DUPLICATES_REFUSE && news)
            picker_report(picker, block, pick.row);
        picker->ordinal++;
    }

    if (picker->ordinal) {
        if (!picker->ordinals)
            picker->ordinals = g_array_new(false, true, sizeof(int64_t));
        g_array_set_size(picker->ordinals, picker->picks->len);
        g_array_append_val(picker->ordinals, picker->ordinal);
    }
    g_array_append_val(picker->picks, pick);
    picker->last_block = block;
    picker->last_row = pick.row;
}

Picked picker_take(Picker *picker)
{
    g_autoptr(Block) earlier = picker->held;
    picker->held = picker->last_block ? block_ref(picker->last_block) : NULL;
    return (Picked){g_steal_pointer(&picker->picks), g_steal_pointer(&picker->ordinals)};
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
