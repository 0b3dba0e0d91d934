/* Reads, out of a segment, only what a merge of a few rows needs. */
#pragma once

#include "store/change/draft/merge.h"
#include "store/db/segment.h"

/*
 * The stored rows that have a key of @sent, for merge_blocks() alone: text that it will overwrite
 * whatever it is may be a placeholder. Fails on any damage to the segment.
 */
Block *segment_read_for_merge(Store *store, const Segment *segment, const MergeRule *rule,
                              const Block *sent, GError **error);
