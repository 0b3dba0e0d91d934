/* Spares the work of converting a cell that was converted a few rows before. */
#pragma once

#include "store/table/block.h"
#include "store/table/hash.h"

enum {
    RECENT_BITS = 8
};

/* Starts zeroed, for each vector. */
typedef struct {
    struct {
        int64_t value;
        uint32_t row;
        uint8_t form;
    } slots[1 << RECENT_BITS];
} RecentCells;

/*
 * Sets that row of @to, which may be @from, if an earlier one had the very same cell. Otherwise the
 * caller must set it.
 */
static inline bool recent_repeat(RecentCells *recent, const Vector *from, Vector *to, size_t row)
{
    int64_t value = from->values[row];
    uint8_t form = from->forms[row];
    __auto_type slot = &recent->slots[word_hash(value) >> (64 - RECENT_BITS)];
    if (form == FORM_EMPTY)
        return false;
    if (slot->value != value || slot->form != form) {
        *slot = (typeof(*slot)){value, (uint32_t)row, form};
        return false;
    }
    to->values[row] = to->values[slot->row];
    to->forms[row] = to->forms[slot->row];
    return true;
}
