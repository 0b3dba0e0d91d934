/*
 * Passes sorted rows on, and tells of each whether its wall time says which moment it is. In the
 * hour that a zone's clocks repeat, that depends on the rows still to come.
 */
#pragma once

#include "store/table/source.h"

/* Starts zeroed but for `source`. */
typedef struct {
    Source *source;
    GQueue ahead; /* blocks that were read and not yet passed on */
    bool ended;
    bool duplicates;     /* rows that share a key have been seen */
    bool follows_single; /* the last row was at a wall time that came only once */
    size_t judged_rows;  /* how many more rows `in_order` stands for */
    bool in_order;
    bool zone_judged, zone_is_clear;
} Lookahead;

void lookahead_clear(Lookahead *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lookahead, lookahead_clear)

/* As source_next(). */
bool lookahead_next(Lookahead *rows, Block **block, GError **error);

/* Call it for each row in turn. Sets @clear if the wall time, in its place, reads back right. */
bool lookahead_judge(Lookahead *rows, const Block *block, size_t row, bool *clear, GError **error);
