/* The statistics of a data file, as a Delta log holds them. */
#pragma once

#include "store/output/parquet/bounds.h"

/* JSON text, for g_free(). @bounds has an entry for each Field of @fields. */
char *delta_stats_print(const GArray *fields, const Bounds *bounds, int64_t rows);

/*
 * Notes in the statistics of @add that its file lacks the columns with these @names. deltalake 1.5
 * does not find their nulls otherwise.
 */
void delta_stats_add_empty(json_t *add, const GPtrArray *names);
