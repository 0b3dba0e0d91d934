/*
 * How far a dataset has pulled by a column that only grows. Each mark names the version that has
 * its rows, so that whatever takes those rows back can take back the mark, in the same transaction.
 */
#pragma once

#include "store/db/log.h"

typedef struct {
    char *selection; /* names the source and its rows; NULL for a pull that goes by no column */
    char *from;      /* the value that was asked from; NULL for all rows */
    char *reached;   /* the greatest that came; NULL if none did */
} PullMark;

void pull_mark_clear(PullMark *mark);

/* Sets @value to the greatest one of @selection whose rows the dataset has, or to NULL. */
bool pull_mark_find(Store *store, int64_t dataset, const char *selection, char **value,
                    GError **error);

/* These work within the transaction of a commit, once its version is stored. */
bool pull_mark_record(Store *store, int64_t dataset, const PullMark *mark, GError **error);
bool pull_marks_forget_after(Store *store, int64_t dataset, int64_t version, GError **error);

/* For a version that was made in another store, and so did not take back this one's marks. */
bool pull_marks_follow_entry(Store *store, int64_t dataset, const LogEntry *entry, GError **error);
