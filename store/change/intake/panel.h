/*
 * Finds the columns that tell apart rows with one time. Each returns a value for `keys`, or NULL.
 */
#pragma once

#include "store/change/batch/batch.h"

/* From the first block of an input, in any order. Only reading the rest can confirm it. */
char *panel_keys_guess(const Schema *schema, const Block *block);

/*
 * From a whole batch that has no keys. With @certain, only what makes it panel data: most rows
 * share their time, and text columns with recurring values tell them apart. Otherwise likely
 * columns that do, as a suggestion. @schema is the batch's, with the final types.
 */
char *panel_keys_find(const Batch *batch, const Schema *schema, bool certain);
