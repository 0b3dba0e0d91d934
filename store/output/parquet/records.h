/* Writes nested records as a small Parquet file, in memory. */
#pragma once

#include "store/base/error.h"
#include "store/parquet/shape.h"

/*
 * @records is an array of objects, of which only @members are written. A required list or map that
 * is missing is empty. Refuses any other missing required member, and one of another type.
 */
GBytes *parquet_records_print(json_t *records, const Shape *members, GError **error);
