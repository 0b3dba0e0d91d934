/* Each dataset's log as log.csv. The sizes of full sections are kept, so each is measured once. */
#pragma once

#include "fs/tree/content.h"
#include "store/db/store.h"

/* Thread-safe. */
typedef struct LogSizes LogSizes;

LogSizes *log_sizes_new(Store *store);
void log_sizes_free(LogSizes *sizes);

/* The file with the entries up to @last. */
Content *log_csv_open(LogSizes *sizes, int64_t dataset, int64_t last, GError **error);
