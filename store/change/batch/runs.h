/* Finishes sorting a batch whose input was not in order. */
#pragma once

#include "store/change/batch/batch.h"

/*
 * Puts the parts, which are in the order of the input, in key order. Those that overlap are merged,
 * in as many passes as the memory budget needs; the others are not touched.
 */
bool runs_merge(Batch *batch, GError **error);
