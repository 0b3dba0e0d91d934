/* Keeps the rows that have certain values. */
#pragma once

#include "store/select/condition.h"
#include "store/table/source.h"
#include "store/table/statistics.h"

/* By row of @block, whether it fails one of @conditions. @schema has all their columns. */
bool *conditions_unmet(const GArray *conditions, const Schema *schema, const Block *block);

/*
 * Takes over @input, and gives the columns of @shown, which are its first ones. A column that
 * @input lacks counts as empty.
 *
 * The differences between two versions become those between their filtered rows: a changed row
 * that only now meets the conditions is added, and one that no longer does is removed.
 */
Source *filter_open(Source *input, const GArray *conditions, const Schema *shown);

/* The same for one block of @schema at a time, on any thread. */
typedef struct Filter Filter;

Filter *filter_new(const GArray *conditions, const Schema *schema, const Schema *shown);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* Whether no row can pass, for lack of a column. */
bool filter_is_void(const Filter *filter);

/* NULL if no row is left. */
Block *filter_block(const Filter *filter, const Block *block);

/* Only then can the statistics of some rows' @columns show that none of them passes. */
bool filter_tests_numbers(const Filter *filter);
bool filter_rules_out(const Filter *filter, const Statistics *columns);
