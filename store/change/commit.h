/*
 * The one way in which a dataset changes. A change is drafted without the writer lock. Under the
 * lock it is published if nothing has moved, entirely or not at all. Otherwise it takes the
 * dataset's turn (store/db/turn.h) and is drafted again. Nothing here logs a refusal: the caller
 * does, with log_record(), once it is final.
 */
#pragma once

#include "store/change/draft/draft.h"

typedef struct Prepared Prepared;

void prepared_free(Prepared *prepared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prepared, prepared_free)

/* The size of the chunks that publishing would store. */
int64_t prepared_chunk_bytes(const Prepared *prepared);

/* What publishing would log if nothing came between: a dry run. */
LogEntry *prepared_preview(const Prepared *prepared, const Origin *origin);

/* Returns the log entry, whose result is committed or unchanged. It is durable by then. */
LogEntry *prepared_publish(Prepared *prepared, const Origin *origin, GError **error);

/* The rest is for the kinds of change. Each has a struct that begins with a Prepared. */

typedef struct {
    /* Calls prepared_begin_draft(), and fills the draft. May be called again. */
    bool (*draft)(Prepared *prepared, GError **error);
    /*
     * Optional, and quick: whether the draft's premises still hold, other than its dataset's
     * newest version and settings.
     */
    bool (*holds)(const Prepared *prepared);
    /* Optional: stores more, in the transaction that publishes @entry. */
    bool (*record)(const Prepared *prepared, const LogEntry *entry, GError **error);
    /* Optional: frees the kind's own fields. */
    void (*clear)(Prepared *prepared);
} PreparedKind;

struct Prepared {
    const PreparedKind *kind;
    Store *store;
    int64_t dataset;  /* 0 for the one called @name, which publishing creates if need be */
    const char *name; /* lent */
    Spill *spill;
    Draft *draft;
};

Prepared prepared_init(const PreparedKind *kind, Store *store, int64_t dataset, const char *name);

/* Replaces the draft by one that changes nothing yet, and lends it. */
Draft *prepared_begin_draft(Prepared *prepared, GError **error);

/* Makes the first draft. Takes @prepared, and hands it back unless that fails. */
Prepared *prepared_start(Prepared *prepared, GError **error);

/* Whether a prune or a removal has taken away the version that the draft began from. */
bool prepared_lost_parent(const Prepared *prepared);
