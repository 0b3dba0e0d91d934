/* Lines up the rows of two sorted blocks by key. Patches, merges and diffs all start here. */
#pragma once

#include "store/table/key.h"

enum {
    NO_ROW = -1
};

/* The rows of each block that have one key; at most one of them is NO_ROW. */
typedef struct {
    int32_t old, new;
} Pair;

/* Every key of either block, in order. */
Pair *blocks_pair(const Schema *schema, const Block *old, const Block *new, size_t *count);

/*
 * @old with the rows of @patch added, or put in place of those with their key. A tombstone removes
 * the row, or with @keep_tombstones stays, as it must if @old is a patch too.
 */
Block *block_overlay(const Schema *schema, const Block *old, const Block *patch,
                     bool keep_tombstones);

/* The same within @old, if @patch only replaces rows. If not, returns false and changes nothing. */
bool block_overwrite(const Schema *schema, Block *old, const Block *patch);
