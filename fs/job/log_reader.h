/* Reads the log of one dataset or of all, in order of time, and goes on with what comes later. */
#pragma once

#include "store/db/log.h"

typedef struct LogReader LogReader;

/* @dataset is 0 for all, also those that are made later. It starts with the first entry. */
LogReader *log_reader_new(Store *store, int64_t dataset);
void log_reader_free(LogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogReader, log_reader_free)

typedef void (*LogVisit)(const char *dataset, const LogEntry *entry, void *data);

/*
 * Visits the entries that have come since the last call, or with no @visit passes over them. Fails
 * as not found once its one dataset is removed. After a failure, the next call leaves none out.
 */
bool log_reader_advance(LogReader *reader, LogVisit visit, void *data, GError **error);
