/* Finds the columns that tell apart the series of an input. Results are values for `keys`. */
#pragma once

#include "store/change/batch/batch.h"

/*
 * The one choice that is clearly right, or NULL. This goes by the first block of an input, in any
 * order, so only reading the rest can confirm it.
 */
char *panel_keys_guess(const Schema *schema, const Block *block);

/* The same from a whole batch that has no keys. @schema is the batch's, with the final types. */
char *panel_keys_find(const Batch *batch, const Schema *schema);

/*
 * The choices that the user might mean, the likeliest first. If none tells all rows apart, it may
 * give one that leaves only a few, and then clears @complete.
 */
GStrv panel_keys_suggest(const Batch *batch, const Schema *schema, bool *complete);
