/* The records of versions. Its rows never change; only a prune or a remove takes it away. */
#pragma once

#include "store/db/sha256.h"
#include "store/db/store.h"
#include "store/table/series_range.h"
#include "store/value/interval.h"

typedef struct {
    int64_t dataset, number;
    int64_t committed_at; /* in CLOCK_FORMAT; never before the previous version's */
    int64_t modified_at;  /* the mtime: as committed, but in a second of its own; set on insert */
    int64_t log;          /* the id of the entry with its user, action, source and counts */
    Schema *schema;
    int64_t schema_id;
    int64_t rows, cell_bytes;
    Interval times;   /* from its first row's time to just after its last; empty if no rows */
    Interval touched; /* holds every row that differs from the previous number's */
    SeriesRange touched_series; /* likewise, if the columns and keys are the same */
    GBytes *changed_starts;     /* see version_add_changed_starts(); NULL if they are not known */
    uint64_t digest;            /* the sum of its segments' checksums */
    Sha256 hash, anchor;        /* see chain.h */
} Version;

void version_free(Version *version);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Version, version_free)

Version *version_load(Store *store, int64_t dataset, int64_t number, GError **error);

/* Adds the start of each segment that got a new state, as GBytes. False if they are not known. */
bool version_add_changed_starts(const Version *version, GPtrArray *starts);

/* The size of its data.csv. */
int64_t version_csv_bytes(const Version *version);

/* The numbers of the versions that exist, as int64_t, rising. */
GArray *version_list(Store *store, int64_t dataset, GError **error);

/* These return a version's number, or 0 on failure. */
int64_t version_resolve(Store *store, int64_t dataset, const char *number_or_tag, GError **error);
int64_t version_at(Store *store, int64_t dataset, int64_t moment, GError **error);

/*
 * Reads a number, a tag, or else a time, which stands for the version that was the newest then.
 * With @allows_none, 0 and a time before the first version set @number to 0.
 */
bool version_resolve_or_date(Store *store, int64_t dataset, const char *text, bool allows_none,
                             int64_t *number, GError **error);

/* The nearest version below the version @number that still exists, or 0. */
bool version_before(Store *store, int64_t dataset, int64_t number, int64_t *before, GError **error);

/* The first version at or above @number that still exists, or 0. */
bool version_from(Store *store, int64_t dataset, int64_t number, int64_t *found, GError **error);

/* Its committed_at, which outlasts a prune. */
bool version_commit_time(Store *store, int64_t dataset, int64_t number, int64_t *at,
                         GError **error);

/* False too if that cannot be read. */
bool version_is_pruned(Store *store, int64_t dataset, int64_t number);

/* Whether a version that once existed was pruned, or removed with its dataset. */
bool version_is_gone(Store *store, int64_t dataset, int64_t number);

/* How many of the dataset's versions were pruned, which only grows. -1 if that cannot be read. */
int64_t versions_count_pruned(Store *store, int64_t dataset);

/* Rising numbers, as in "versions 1-3, 7", "version 2" or "no version". */
char *versions_describe(const GArray *numbers);
json_t *versions_to_json(const GArray *numbers);

/* Within the caller's transaction, once its schema is stored. */
bool version_insert(Store *store, const Version *version, GError **error);

/*
 * Within the caller's transaction: stores its touched series, changed starts, hash and anchor anew.
 * For a prune and the upgrade, and for a split, which stores it under another dataset.
 */
bool version_amend(Store *store, const Version *version, GError **error);

/* SQL: what the checksum of a row of `pruned` covers after its key. Format 1 left it no hash. */
#define PRUNED_VALUES "iif(hash IS NULL, committed_at, checksum(committed_at, hash))"
