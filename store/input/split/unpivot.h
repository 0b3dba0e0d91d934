/*
 * Turns a table with times as columns into one with a row for each of its cells. The rows keep the
 * line that they came from.
 *
 *   Region,2023,2024          Region,year,value
 *   North,1,2          ->     North,2023,1
 *                             North,2024,2
 */
#pragma once

#include "store/input/split/fields.h"

#define UNPIVOT_VALUE_NAME "value"

enum {
    UNPIVOT_LABEL_BYTES = 64
};

/* It is a g_rc_box. */
struct Unpivot {
    int64_t header_line;
    const char *label_name; /* static */
    size_t first, count;    /* the fields that are named by times */
    size_t totals;          /* the fields after those that sum them up, and are left out */
    size_t least_fields, most_fields;
    size_t sure;                      /* only so many times exist in every row, as 28 days do */
    char corner[UNPIVOT_LABEL_BYTES]; /* the start of the header's first cell */
    struct {
        char name[UNPIVOT_LABEL_BYTES]; /* as it is written, to know the header again */
        char label[UNPIVOT_LABEL_BYTES];
    } times[];
};

/* Fails as fields_split() does. */
bool fields_unpivot(Fields *fields, const Fields *wide, const Unpivot *unpivot, GError **error);
