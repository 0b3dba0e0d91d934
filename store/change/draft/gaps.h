/*
 * A retraction can take a row from among those of one key. The others keep their ordinals, by which
 * later retractions trace them. An input counts from 0 with no gaps, so it is fitted to those.
 */
#pragma once

#include "store/table/key.h"

/*
 * @sent, with the ordinals of the rows that it stands for in @stored, the first for the first. A
 * key with more rows than are stored keeps its own, since higher ones may be another segment's.
 */
Block *block_follow_gaps(const Schema *schema, const Block *stored, const Block *sent);
