/* The record of which versions were retracted, and by which. It outlasts a prune of either. */
#pragma once

#include "store/db/store.h"

typedef enum {
    VERSION_STANDS,
    VERSION_RETRACTED,
    VERSION_RETRACTS
} VersionRole;

/* Maps the number of each version that does not simply stand to its VersionRole. */
GHashTable *retraction_list(Store *store, int64_t dataset, GError **error);

/*
 * Finds a version that was @retracted (else 0) where only one of the two, the version or its
 * retraction, came after version @before and up to version @last.
 */
bool retraction_across(Store *store, int64_t dataset, int64_t before, int64_t last,
                       int64_t *retracted, GError **error);

/* @made is the version that undid @version, or 0 if there was nothing to undo. */
bool retraction_insert(Store *store, int64_t dataset, int64_t version, int64_t made,
                       GError **error);

/* A record as it is stored. @head is the dataset's newest version after the retraction. */
typedef struct {
    int64_t version, made, head;
} RetractionRecord;

/* Every RetractionRecord of the dataset. */
GArray *retraction_records(Store *store, int64_t dataset, GError **error);

/* For a record from another store. */
bool retraction_adopt(Store *store, int64_t dataset, RetractionRecord record, GError **error);
