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
} Deduplicator;

void deduplicator_clear(Deduplicator *deduplicator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Deduplicator, deduplicator_clear)

/* Whether that row has the key of the one picked last. */
static inline bool deduplicator_repeats(const Deduplicator *deduplicator, const Block *block,
                                        size_t row)
{
    return deduplicator->last_block &&
           row_compare_key(deduplicator->schema, deduplicator->last_block, deduplicator->last_row,
                           block, row) == 0;
}

/*
 * @pick is a row of @block, which lasts until the next take. Unless it is @report, a repeat of the
 * last row was reported before.
 */
void deduplicator_add(Deduplicator *deduplicator, const Block *block, Pick pick, bool report);

/* The picks so far, with their ordinals. Picking goes on from there. */
typedef struct {
    GArray *picks, *ordinals;
} Picked;

Picked deduplicator_take(Deduplicator *deduplicator);
void picked_clear(Picked *picked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picked, picked_clear)

Block *picked_gather(const Picked *picked, const Block *const *from, size_t blocks);
