/* A version in the making: its parent, with the states, schema and settings that will differ. */
#pragma once

#include "store/db/dataset.h"
#include "store/db/listing.h"
#include "store/db/log.h"
#include "store/table/source.h"
#include "store/value/spans.h"

typedef struct {
    Store *store;
    Dataset *dataset; /* as it stood; its id is 0 if publishing is to create it */
    Version *parent;  /* NULL before the first version */

    Settings *settings;
    Schema *schema; /* NULL until a first version has one */
    GTree *states;  /* Segment by start */
    int64_t rows, cell_bytes;
    uint64_t digest;

    bool restructured; /* a version is due even if no row differs */
    Counts counts;
    Interval touched;
    SeriesRange touched_series; /* zeroed until a state changes */
    Spans resent;
    GString *notes;
    GHashTable *memos; /* to be set when it is published */
} Draft;

/*
 * A draft that changes nothing yet, of the dataset @id or, if that is 0, of the one called @name.
 */
Draft *draft_begin(Store *store, int64_t id, const char *name, GError **error);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

/* Takes @segment's rows out of the draft, or puts them in. A replacement is the two in turn. */
void draft_retire(Draft *draft, const Segment *segment);
void draft_add(Draft *draft, const Segment *segment);

/* Retires every segment. */
bool draft_clear(Draft *draft, GError **error);

/* Every Segment that has rows as the draft stands. The array may be shared. */
GPtrArray *draft_segments(const Draft *draft, GError **error);

void draft_set_schema(Draft *draft, const Schema *schema);

/* As memo_get() and memo_set(), for the dataset as the draft leaves it. NULL sets nothing. */
bool draft_memo_get(const Draft *draft, const char *name, char **value, GError **error);
void draft_memo_set(Draft *draft, const char *name, const char *value);

/* What publishing would log. */
LogEntry *draft_entry(const Draft *draft, const Origin *origin);

/*
 * Stores the draft and its log entry. The caller holds a transaction, within which the dataset is
 * still as the draft found it. Even a failure spends the draft, as its chunks then have ids.
 */
LogEntry *draft_publish(Draft *draft, const Origin *origin, GError **error);

/* Whether the logged @entry sent stored values again within @period. In doubt, it did. */
bool entry_resent_within(Store *store, int64_t dataset, const LogEntry *entry, Interval period);

/* The memo that holds Source.spellings. */
extern const char DATE_ORDERS_MEMO[];
