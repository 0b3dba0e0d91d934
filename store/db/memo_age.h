/* Families of memos, whose names share a prefix. */
#pragma once

#include "store/db/dataset.h"

/* Adds the family's names and values to @memos, which must free both. */
bool memos_load(Store *store, int64_t dataset, const char *prefix, GHashTable *memos,
                GError **error);

/* Deletes all but the newest @count, by the "@TIME" that ends a value. One without is oldest. */
bool memos_keep_newest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                       GError **error);

/* The same, but leaves each as an empty text, which tells that there was one. */
bool memos_empty_oldest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                        GError **error);
#define MEMOS_EMPTY "UPDATE memos SET value = '', checksum = checksum(dataset, name, '')"

/* As memos_load(), but leaves out those whose value holds the text @part. */
bool memos_load_lacking(Store *store, int64_t dataset, const char *prefix, const char *part,
                        GHashTable *memos, GError **error);
