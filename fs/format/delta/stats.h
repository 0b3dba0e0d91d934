/* The statistics of a data file, as a Delta log holds them. */
#pragma once

#include "fs/format/parquet/bounds.h"

/* JSON text, for g_free(). @bounds has an entry for each Field of @fields. */
char *delta_stats_print(const GArray *fields, const Bounds *bounds, int64_t rows);
