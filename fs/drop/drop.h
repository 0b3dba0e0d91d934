/* The inside of a dropped file, for this folder alone. Lock a file before the table of files. */
#pragma once

#include <semaphore.h>

#include "fs/drop/drops.h"
#include "fs/drop/spool.h"
#include "store/input/input.h"

enum {
    START_CHECKS = 64
};

struct Drops {
    Tree *tree;
    Store *store;
    Barrier barrier;
    /* Each trial holds some blocks, so only a few run at once. Small files never wait for large. */
    sem_t small_turns, large_turns;
    pthread_mutex_t lock; /* guards the rest, and is never held for long */
    pthread_cond_t stamped;
    GHashTable *by_id;    /* a reference to each file that is listed or open */
    GHashTable *by_place; /* the listed ones */
    uint64_t last_id;
};

/* The outcome of preparing a file as it stands. */
typedef struct {
    InputFile input, whole; /* without and with the rows that were committed before */
    Change change;
    Prepared *prepared;
    GError *refusal;
    bool done;
} Trial;

/* What trials have cost since the file was last published or emptied. */
typedef struct {
    int trials;
    int64_t micros, last_size;
} Effort;

struct Drop {
    Drops *drops;
    uint64_t id;

    /* Under the table's lock. */
    char *listed_as; /* its key in by_place, or NULL */
    struct timespec mtime;
    bool stamped;    /* the mtime was set by the writer, not by the clock */
    int64_t used_at; /* monotonic */

    /* Changed under both locks, and read under either. */
    Node *folder;
    char *name;
    uid_t user; /* who last wrote or moved it */
    int64_t size;
    DropHandle *writer; /* the one open handle that has written bytes */

    pthread_mutex_t lock; /* guards the rest, and is held while the file is prepared or published */
    Spool spool;
    char token[TOKEN_BYTES];
    int handles;
    bool rejected;
    bool dirty;            /* no log entry covers its bytes as they are */
    int64_t accepted_size; /* this much of its start is committed */
    int64_t flushed_size;  /* the writer was told that this much had arrived */
    uint64_t generation;   /* grows when a handle starts to write, or truncates */
    GError *doom;          /* why it will be refused, unless it is written anew */
    int start_checks_left;
    Trial trial;
    Effort effort;
};

/* Needs no lock. In state.c. */
int64_t drop_dataset(Drop *drop);

/* drops.c. From here on, whatever takes a file needs its lock. */

/* Not listed yet, and locked. Its spool is still to be made. */
Drop *drop_new(Drops *drops, Place place, uid_t user);

/* Unlocks it. If no handle is open it closes the spool, and if it is not listed either, deletes. */
void drop_unlock(Drop *drop);

/* Lists it under its name. A file that had that name is unlinked. */
void drop_list(Drop *drop);
void drop_unlist(Drop *drop);

/* state.c */

void drop_set_size(Drop *drop, int64_t size);
SpoolLabel drop_label(const Drop *drop);
bool drop_is_settings(const Drop *drop);
bool drop_is_scratch(const Drop *drop);

/* Marks it as changed since its last log entry, so that recovery would keep it. */
bool drop_mark_dirty(Drop *drop, GError **error);

/* Gives it a new, empty spool file with a new token. The old one stays with the caller. */
bool drop_respool(Drop *drop, GError **error);

/* expiry.c */

void drops_retire_all(Drops *drops);

/* handle.c */

DropHandle *drop_open_locked(Drop *drop, int flags, uid_t user, GError **error);

/* trial.c: finds out what a file would do. Only trial_publish() stores anything. */

/* Fails on what is certain although more may be written. */
bool trial_check_start(Drop *drop, GError **error);

/* A trial that is done repeats its outcome. Fails as ERROR_NO_ROWS if the file has no rows. */
bool trial_run(Drop *drop, GError **error);

/* Fails as @refusal did, unless that is NULL. */
bool refusal_repeat(const GError *refusal, GError **error);

/* Commits what a trial has accepted. */
LogEntry *trial_publish(Drop *drop, const Origin *origin, GError **error);
void trial_clear(Trial *trial);

/* verdict.c: ends a drop with a log entry. */

/* Publishes, skips or rejects a dirty file with a real name. @ticket is NULL in a rename. */
bool verdict_reach(Drop *drop, Ticket *ticket, GError **error);
void verdict_reject(Drop *drop, const GError *refusal);

/* Logs a refusal, and keeps the file unless @spool is NULL. @folder may be NULL if not known. */
void verdict_record_refusal(Store *store, const Node *folder, const SpoolLabel *label, Spool *spool,
                            const char *reason);

/* receipt.c: what a folder remembers of the last file that it accepted under each name. */

typedef enum {
    REPLAY_NO,
    REPLAY_YES,
    REPLAY_IF_STAMPED, /* the bytes are the same, and the mtime may yet be set */
} Replay;

Replay receipt_compare(Drop *drop);

/* The memo to set with the commit. @value stays NULL if none needs setting. */
void receipt_write(Drop *drop, char **name, char **value);

/* Remembers an mtime that was set after the commit. */
void receipt_amend(Drop *drop);
