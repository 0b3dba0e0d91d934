/*
 * A schema and its next block: a file, a query, a cursor or a selector, so that any input can feed
 * any output. An implementation embeds Source as its first member.
 */
#pragma once

#include "store/base/cancel.h"
#include "store/table/block.h"
#include "store/table/schema.h"
#include "store/table/settings.h"
#include "store/value/interval.h"

typedef struct Source Source;

/* What a file shows besides its rows, from which accidents are told. Zero for other sources. */
typedef struct {
    int64_t size_bytes; /* of all of it, once unpacked */
    char *titles;       /* the lines above its header, or NULL */
    bool grown;         /* it has earlier rows, which were left out */
    bool shortened;     /* it begins like the last file of its name, but ends sooner */
    bool was_finished;  /* the last file of its name ended with a line end */
    bool unfinished;    /* its last line has no line end */
    char *open_column;  /* the column of a last cell that more bytes could lengthen, or NULL */
    char last_byte;
} FileFacts;

void file_facts_clear(FileFacts *facts);

struct Source {
    /*
     * The column names are final from the start. An input may replace the schema while it is read,
     * so its types, time precision and zone are final only at the end.
     */
    Schema *schema;
    GString *notes;    /* how an input was read, for the log; may be NULL */
    char *date_orders; /* see ReadContext; NULL to keep the dataset's */
    bool typed;        /* a program gave its numbers, so no spreadsheet has rounded them */
    FileFacts file;    /* final at the end */
    bool (*next)(Source *source, Block **block, GError **error);
    /*
     * Optional, for a source whose blocks can be made on any thread. @reserve says what the next
     * one is to be made of, or gives NULL at the end; @release frees that.
     */
    bool (*reserve)(Source *source, void **reserved, GError **error);
    Block *(*make)(const Source *source, const void *reserved, GError **error);
    void (*release)(void *reserved);
    void (*free)(Source *source); /* frees what the implementation added, and the struct */
};

/*
 * Hands over the next block, which has at least one row, or sets @block to NULL at the end.
 *
 * An input reads by what its first rows suggest. If later rows prove that wrong, it fails with
 * ERROR_REREAD and starts over: the caller drops all that it was given, and reads on.
 */
static inline bool source_next(Source *source, Block **block, GError **error)
{
    *block = NULL;
    return cancel_check(error) && source->next(source, block, error);
}

/* A source's next block, which may be left for a job to make, in its own core's cache. */
typedef struct {
    const Source *source; /* NULL at the end */
    void *reserved;
    Block *block;
} DeferredBlock;

/* In place of source_next(), for all of the source's blocks. */
bool source_defer(Source *source, DeferredBlock *deferred, GError **error);

/* Hands over the block, which may have no rows. The source must still be open. */
Block *deferred_resolve(DeferredBlock *deferred, GError **error);
void deferred_clear(DeferredBlock *deferred);

/* Adds one remark to a log entry's notes, or to the source's. */
void notes_add(GString *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
void source_note(Source *source, const char *format, ...) G_GNUC_PRINTF(2, 3);

void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Serves @count blocks, taking a reference to each and to @schema. */
Source *source_of_blocks(const Schema *schema, Block *const *blocks, size_t count);

/* Adds all its remaining blocks to @blocks, which is from blocks_new(). */
bool source_collect(Source *source, GPtrArray *blocks, GError **error);

/* Opens the same rows each time that it is called. */
typedef Source *(*RowsOpener)(void *data, GError **error);

/*
 * What an input needs to know of the dataset that it is read for. In return it gives:
 *  - the columns in its own order, under the dataset's spelling of each name that matches one;
 *  - types as stored or set, else as all its values decide, with numbers that are valid and missing
 *    values that are empty; a column that is or becomes a key is text, in NFC;
 *  - times in the unit of @known and zoned like it, or else as the settings and the input decide
 *    (with the zone UTC if its offsets were all zero), and the precision that its own times need;
 *  - rows in its own order, with `lines`. It does not sort, find keys or refuse duplicates.
 * All of this outlives the source.
 */
typedef struct {
    const Settings *settings;
    const Schema *known;     /* the newest version's, or NULL before the first */
    bool retype;             /* the input replaces everything, so stored types do not bind it */
    bool keys_only;          /* only the time and the keys matter; it may leave out the rest */
    const char *date_orders; /* what earlier inputs left in Source.date_orders, or NULL */
    const char *scratch_directory;
    /* The stored rows, with only the keys and that column of @known. NULL if there are none. */
    Source *(*open_stored)(void *data, const char *column);
    void *stored_data;
    Interval stored_times; /* of the stored rows; empty if there are none, or they are the input */
} ReadContext;

/* May be called again, if the dataset changes before the input is committed. */
typedef Source *(*SourceOpener)(void *data, const ReadContext *context, GError **error);
