/* The middle value of each group, or the mean of the middle two. Empty cells are passed over. */
#pragma once

#include "store/select/aggregate/groups.h"

/* Sets a cell of @result for each group. */
void column_medians(const Vector *cells, const PeriodGroups *groups, Vector *result);
