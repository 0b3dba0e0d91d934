/* The cells of a column that are no numbers, kept in case it is a number column all the same. */
#pragma once

#include "store/input/split/faults.h"

enum {
    MARKERS_MAX = 8
};

/* Starts zeroed. */
typedef struct {
    GArray *first;      /* an Example for each of the first ones, or NULL */
    int64_t last_line;  /* of those */
    GPtrArray *markers; /* their different texts, which `missing` could list, or NULL */
    bool diverse;       /* those are too many or too long for that */
    bool wordy;         /* one is neither like A17 nor like 1.2.3 */
    bool lettered;      /* one has a letter */
    bool unbounded;     /* one is not like <5 */
    bool fractions;     /* one is like <0.5 */
} Strays;

/* Keeps it as an example if there are fewer than @examples. */
void strays_add(Strays *strays, int64_t line, Text cell, size_t examples);
void strays_clear(Strays *strays);

/* Adds what later rows showed, and leaves @later zeroed. */
void strays_move(Strays *strays, Strays *later, size_t examples);
