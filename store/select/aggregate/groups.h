/* Puts the rows of a block into groups, one for each period and series, in key order. */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"
#include "store/value/period.h"

typedef struct {
    size_t first, end; /* the rows */
    size_t count;
    int64_t *times;       /* of each group: the start of its period */
    uint32_t *first_rows; /* of each group, and then @end */
    uint32_t *of_row;     /* NULL without keys, as a group's rows then follow one another */
} PeriodGroups;

/* The rows from @first to before @end, at least one, are in time order. */
PeriodGroups groups_find(const Schema *schema, Period period, const Block *block, size_t first,
                         size_t end);
void groups_clear(PeriodGroups *groups);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PeriodGroups, groups_clear)
