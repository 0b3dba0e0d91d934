/* Applies the `duplicates` setting to rows as they are picked in key order. */
#pragma once

#include "store/base/problems.h"
#include "store/table/key.h"
#include "store/table/settings.h"

/* What was found. Refused rows are kept for now, since they may yet turn out to be panel data. */
typedef struct {
    Problems refused;
    int64_t dropped;
} Repeats;

void repeats_move(Repeats *repeats, Repeats *from);

/* Set the first three, and zero the rest. */
typedef struct {
    const Schema *schema;
    Duplicates policy;
    Repeats *repeats;
    GArray *picks, *ordinals;
    const Block *last_block;
    Block *held; /* keeps that alive after a take */
    size_t last_row;
    int64_t ordinal;
} Picker;

void picker_clear(Picker *picker);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picker, picker_clear)

/* Whether that row has the key of the one picked last. */
static inline bool picker_repeats(const Picker *picker, const Block *block, size_t row)
{
    return picker->last_block &&
           row_compare_key(picker->schema, picker->last_block, picker->last_row, block, row) == 0;
}

/*
 * @pick is a row of @block, which lasts until the next take. Unless it is @news, a repeat of the
 * last row was reported before.
 */
void picker_add(Picker *picker, const Block *block, Pick pick, bool news);

/* The picks so far, with their ordinals. The picker goes on from there. */
typedef struct {
    GArray *picks, *ordinals;
} Picked;

Picked picker_take(Picker *picker);
void picked_clear(Picked *picked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picked, picked_clear)

Block *picked_gather(const Picked *picked, const Block *const *from, size_t blocks);
