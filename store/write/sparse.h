/* Reads, out of a segment, only what a merge of a few rows needs. */
#pragma once

#include "store/db/segment.h"
#include "store/write/merge.h"

/*
 * The stored rows that have a key of @sent, for merge_blocks() alone: text that it will overwrite
 * whatever it is may be a stand-in. Fails on any damage to the segment.
 */
Block *segment_read_for_merge(Store *store, const Segment *segment, const MergeRule *rule,
                              const Block *sent, GError **error);
