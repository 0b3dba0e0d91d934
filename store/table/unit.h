/* A column's unit. Each version has its own in its schema, whether a file or a user gave it. */
#pragma once

#include "store/table/schema.h"

/* In place of a unit, in a column whose K, M and B were multiplied out. */
#define UNIT_MULTIPLES "K, M or B"

/* As users see it. NULL if it has none. */
static inline const char *column_unit(const Column *column)
{
    return g_strcmp0(column->unit, UNIT_MULTIPLES) ? column->unit : NULL;
}

/* Whether two spellings mean one unit, as "day" and "days" do, or "Deg C" and "°C". */
bool units_match(const char *a, const char *b);

/* Whether a column that both have, by its place, has another unit in @b. */
bool units_differ(const Schema *a, const Schema *b);

/* Whether both columns have a unit, and not the same. */
bool units_clash(const Column *a, const Column *b);
