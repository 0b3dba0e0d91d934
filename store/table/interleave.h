/* Puts the rows of blocks that hold different series back in order of time. */
#pragma once

#include "store/table/assemble.h"

/* Those of its rows, which are in time order, that lie within @times. */
RowRange range_within(RowRange range, Interval times);
RowRange range_from(RowRange range, int64_t time);

/*
 * The rows of all @ranges, at least one, by time. Each is in time order, and rows with one time
 * keep the order of their ranges. So no key is compared: ranges of rising series give key order.
 */
Block *ranges_interleave(const RowRange *ranges, size_t count);

/* The same for whole blocks. */
Block *blocks_interleave(const GPtrArray *blocks);
