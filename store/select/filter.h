/* Keeps the rows that have certain values. */
#pragma once

#include "store/table/source.h"

/* Numbers are compared by value, keys in NFC, and other text byte for byte. */
typedef struct {
    char *column, *value;
} Condition;

/* An array of Condition that owns them. */
GArray *conditions_new(void);
void conditions_add(GArray *conditions, const char *column, const char *value);

/* By row of @block, whether it fails one of @conditions. @schema has all their columns. */
bool *conditions_unmet(const GArray *conditions, const Schema *schema, const Block *block);

/*
 * Takes over @input, and gives the columns of @shown, which are its first ones. No row meets a
 * Condition whose column it lacks.
 *
 * The differences between two versions become those between their filtered rows: a changed row
 * that only now meets the conditions is added, and one that no longer does is removed.
 */
Source *filter_open(Source *input, const GArray *conditions, const Schema *shown);
