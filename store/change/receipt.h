/*
 * What a drop folder remembers of the last file that it accepted under a name. It is a memo of the
 * dataset, set in the transaction that commits the file.
 */
#pragma once

#include <time.h>

#include "store/change/change.h"
#include "store/change/draft/draft.h"
#include "store/input/input.h"

#define RECEIPT_PREFIX "drop/"
/* Those of other stores are kept apart, since another machine's file may only share the name. */
#define FETCHED_RECEIPT_PREFIX RECEIPT_PREFIX "fetched/"
#define RECEIPT_MARK " +" /* begins what sync adds to a memo */

/* Zeroed if nothing was accepted. */
typedef struct {
    Fingerprint bytes;
    Bookmark bookmark;
    bool has_mtime; /* its writer set one, as `rsync -a` does */
    struct timespec mtime;
    bool has_grown;       /* some file of this name began with the one before it */
    int64_t reverts;      /* how many the dataset had had when the file was accepted */
    unsigned logged_skip; /* a hash of why the name was last skipped, or 0 */
    int64_t written_at;
} Receipt;

/* The memo's name for the input of @change, in the folder that its mode and interval stand for. */
char *receipt_name(const Change *change);

/* One that is missing or cannot be read comes back zeroed. */
bool receipt_load(Store *store, int64_t dataset, const char *name, Receipt *receipt,
                  GError **error);
bool receipt_load_fetched(Store *store, int64_t dataset, const char *name, Receipt *receipt,
                          GError **error);
Receipt receipt_parse(const char *memo);

/* For one that is not trusted. */
bool receipt_is_plausible(const Receipt *receipt);

/* As written now, or at its `written_at`. */
char *receipt_print(const Receipt *receipt);
char *receipt_print_dated(const Receipt *receipt);

/* How often receipts_forget() was called. */
bool receipts_count_reverts(Store *store, int64_t dataset, int64_t *reverts, GError **error);

/* For a revert, within its transaction: no earlier file counts as applied any more. */
bool receipts_forget(Store *store, int64_t dataset, GError **error);

/* For a @clone of the newest version of @model: what was applied there counts as applied here. */
bool receipts_inherit(Draft *clone, const Dataset *model, GError **error);

/* Keeps only the @count receipts that were written last. */
bool receipts_trim(Store *store, int64_t dataset, int64_t count, GError **error);
