/* Counts how the rows of an input fall into groups by some of their columns. */
#pragma once

#include "store/change/batch/batch.h"

enum {
    CHOICE_MAX = 32
};

/* Sorted rows that can be read again and again: a batch, or one block. */
typedef struct {
    const Schema *schema;
    const Batch *batch;
    const Block *block;
} SortedRows;

/* Some columns, by their places in the schema. */
typedef struct {
    size_t columns[CHOICE_MAX];
    size_t count;
} Choice;

Source *sorted_rows_open(const SortedRows *rows, const Choice *choice);

/* The rows that agree with an earlier one in their time and @choice. Stops once past @most. */
int64_t rows_count_repeats(const SortedRows *rows, const Choice *choice, int64_t most);

typedef struct {
    int64_t rows, groups;
    int64_t recurring; /* rows that are not alone in their group */
} GroupCounts;

/* By @choice, or by the time if that is empty. Stops early once most rows plainly recur, in several
 * groups. */
GroupCounts rows_group(const SortedRows *rows, const Choice *choice);

static inline bool groups_mostly_recur(GroupCounts groups)
{
    return 2 * groups.recurring > groups.rows;
}
