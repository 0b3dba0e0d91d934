/* One Condition, made ready for the rows of one schema. Immutable, so any thread may use it. */
#pragma once

#include "store/select/condition.h"
#include "store/table/statistics.h"

typedef struct RowTest RowTest;

/* @schema has the condition's column. */
RowTest *row_test_new(const Condition *condition, const Schema *schema);
void row_test_free(RowTest *test);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowTest, row_test_free)

/* Sets @dropped for each row of @block that fails it. */
void row_test_apply(const RowTest *test, const Block *block, bool *dropped);

/* Only then can the statistics of some rows' @columns show that none of them passes. */
bool row_test_wants_numbers(const RowTest *test);
bool row_test_rules_out(const RowTest *test, const Statistics *columns);
