/* Matches a version's columns with those of a Delta table. A "column" here is the table's JSON. */
#pragma once

#include "store/output/delta/table.h"
#include "store/output/parquet/field.h"

/* Refuses names that a Delta table cannot tell apart. */
bool columns_check_names(const Schema *schema, GError **error);

/*
 * The table's column that an earlier export wrote from the same stored column, which is an index
 * of @schema or FIELD_OF_TIME. Lent; NULL if there is none.
 */
json_t *columns_find_earlier(const DeltaTable *table, const Schema *schema, int index);

/* Whether the type of @column holds values of this @profile. */
bool column_holds(json_t *column, const ValueProfile *profile);

/*
 * The columns for values of these @profiles. An earlier column stays as it is while it holds them,
 * so that the table's readers see as few changes as can be.
 */
json_t *columns_choose(const DeltaTable *table, const Schema *schema, const ValueProfile *profiles);

/*
 * A Field for each of @columns that @schema has; readers take the others as null. Refuses a schema
 * that does not fit. The names are lent from @columns.
 */
GArray *columns_to_fields(json_t *columns, const Schema *schema, GError **error);

/* The names, lent, of those of @columns that @schema does not have, nested ones aside. */
GPtrArray *columns_lacking(json_t *columns, const Schema *schema);
