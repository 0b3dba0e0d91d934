/* A dataset's log: one entry for every drop and command. Entries are only ever added. */
#pragma once

#include "store/db/store.h"
#include "store/value/interval.h"

typedef enum {
    RESULT_COMMITTED,
    RESULT_UNCHANGED,
    RESULT_SKIPPED,
    RESULT_REJECTED,
} Result;

typedef struct {
    int64_t added, changed, removed, unchanged, discarded;
} Counts;

/* Who asked for a change, and with what. The strings are lent, and any may be NULL. */
typedef struct {
    const char *user;
    const char *action;  /* a mode's name, or a command's */
    const char *source;  /* a file's name, or a table's; never a password */
    const char *message; /* the user's own words */
    const char *spool;   /* see log_names_spool() */
    bool back_dated;
    int64_t at; /* if back-dated, in CLOCK_FORMAT */
    /* A memo to set in the same transaction, unless the change is refused. */
    const char *memo_name, *memo_value;
    const char *const *more_memos; /* a name and a value in turn, up to a NULL */
} Origin;

/* Its strings are never NULL, and are valid UTF-8. */
typedef struct {
    int64_t id;
    int64_t at; /* in CLOCK_FORMAT */
    char *user, *action, *source, *message;
    char *notes; /* how the input was read, or why it was refused */
    Result result;
    int64_t version; /* the one it made, or 0 */
    Counts counts;
    Interval resent; /* spans the rows in which it sent stored values again */
} LogEntry;

/* An entry for now that is not in any log yet. */
LogEntry *log_entry_new(const Origin *origin, Result result, const char *notes);
void log_entry_free(LogEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogEntry, log_entry_free)

const char *result_name(Result result);

/* Sets the entry's id. Joins the caller's transaction, if there is one. */
bool log_append(Store *store, int64_t dataset, LogEntry *entry, const char *spool, GError **error);

/* Logs a drop or command that was skipped or refused, or had no rows. */
bool log_record(Store *store, int64_t dataset, const Origin *origin, Result result,
                const char *notes, GError **error);

LogEntry *log_load(Store *store, int64_t dataset, int64_t id, GError **error);

/* Visits the entries whose id is above @after and at most @last, oldest first. Ids count from 1. */
bool log_each(Store *store, int64_t dataset, int64_t after, int64_t last,
              void (*visit)(const LogEntry *entry, void *data), void *data, GError **error);

/* Sets @entry to the newest one that @is_wanted, or to NULL. */
bool log_find_last(Store *store, int64_t dataset, bool (*is_wanted)(const LogEntry *entry),
                   LogEntry **entry, GError **error);

/* How far a dataset's log goes. */
typedef struct {
    int64_t dataset, last;
    char *name;
} LogEnd;

/* A LogEnd for @dataset if that exists, or with 0 for each dataset. Cheap enough to be polled. */
GArray *log_list_ends(Store *store, int64_t dataset, GError **error);

/* Whether an entry was made with this Origin.spool, so that recovery need not reject that file. */
bool log_names_spool(Store *store, int64_t dataset, const char *spool, bool *named, GError **error);
