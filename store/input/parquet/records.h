/* Reads the nested records of a small Parquet file into memory. */
#pragma once

#include "store/base/error.h"
#include "store/parquet/shape.h"

/*
 * An array with an object for each row. Only @members are read. A null is left out, and so is a
 * member that the file lacks, and a struct of which nothing is left. Messages lack the file's name.
 */
json_t *parquet_records_read(int fd, int64_t size, const Shape *members, GError **error);
