/*
 * What one record of a dataset's journal says: log entries, the versions that they made, and the
 * fields that changed. It holds no id of any store. docs/remote-format.md has the bytes.
 */
#pragma once

#include "store/db/log.h"
#include "store/db/place.h"
#include "store/db/segment.h"
#include "store/db/version.h"

/* In a record's states, a layer's `chunk` is one of these. */
enum {
    CHUNK_INHERITED = 1, /* as in the state before, all of whose layers this state begins with */
    CHUNK_LISTED = 2,    /* plus an index into the record's chunks */
};

typedef struct {
    Place place;
    int64_t size;
    ChunkNames names;
} ListedChunk;

typedef enum {
    ITEM_ENTRY,   /* it made no version */
    ITEM_PRUNED,  /* its version was pruned before it was sent */
    ITEM_CHANGES, /* the states are those that its version wrote */
    ITEM_WHOLE,   /* they are all that its version has */
} ItemKind;

typedef struct {
    ItemKind kind;
    LogEntry *entry;
    char *resent, *merged; /* the memos of the entry and of its version, or NULL */
    Version *version;      /* without its schema; if pruned, only its number, time and hash */
    Sha256 onto;           /* the hash of the version before, for ITEM_CHANGES */
    char *schema;          /* as JSON; NULL if the version before has the same */
    GPtrArray *states;     /* of Segment, by start */
} Item;

Item *item_new(LogEntry *entry);

typedef struct {
    GPtrArray *items;
    GArray *chunks;    /* of ListedChunk */
    json_t *fields;    /* see fields.h; null for one that is gone */
    unsigned mode;     /* of the dataset, for a store that does not have it yet */
    bool has_reverted; /* since the sender's last record with a version */
} Record;

Record *record_new(void);
void record_free(Record *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Record, record_free)

static inline const ListedChunk *record_chunk(const Record *record, const Layer *layer)
{
    return &g_array_index(record->chunks, ListedChunk, layer->chunk - CHUNK_LISTED);
}

GByteArray *record_encode(const Record *record);

/* Its versions must go on from @head, which is moved to the last of them. */
Record *record_decode(GBytes *body, int64_t *head, GError **error);

/* Equal for the same entry in any store. */
GBytes *entry_encode(const LogEntry *entry);

/* Whether @after has a column that @before had dropped, and that a prune may have erased since. */
bool columns_return(const Schema *before, const Schema *after);
