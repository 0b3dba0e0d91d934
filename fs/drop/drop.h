/*
 * The inside of a dropped file, for this folder alone. Calls between its files run downwards:
 *
 *   handle.c  names.c  expiry.c  recover.c    what happens to a file
 *   state.c                                   what that makes of it: the state machine
 *   validation.c  record.c                    what it would commit; the log and rejected/
 *   drops.c  status.c                         the table of files; what each one is
 *   barrier.c  rejected.c  spool.c
 *
 * Lock a file before the table of files.
 */
#pragma once

#include <semaphore.h>

#include "fs/drop/drops.h"
#include "fs/drop/spool.h"
#include "store/change/arrival.h"

struct Drops {
    Tree *tree;
    Store *store;
    Barrier barrier;
    /* A validation holds some blocks, so few run at once. Small ones never wait for large. */
    sem_t small_turns, large_turns;
    pthread_mutex_t lock; /* guards the rest, and is never held for long */
    GHashTable *by_id;    /* a reference to each file that is listed or open */
    GHashTable *by_place; /* the listed ones */
    uint64_t last_id;
};

/* Drawn in state.h. */
typedef enum {
    DROP_SETTLED,  /* it holds nothing that is not dealt with */
    DROP_PENDING,  /* it has bytes that are still to be committed, skipped or refused */
    DROP_FAILED,   /* the same, but they will be refused */
    DROP_REJECTED, /* it has gone to rejected/, and its handles can write no more */
    DROP_UNLINKED, /* its handles can go on, but nothing comes of it */
} DropState;

/* The outcome of preparing a file as it stands. */
typedef struct {
    InputFile input;
    Change change;
    Arrival *arrival;   /* of rows */
    Settings *settings; /* of dataset.ini */
    Prepared *prepared;
    GError *refusal;
    bool done;
} Validation;

/* What validations have cost since the file was last finished or emptied. */
typedef struct {
    int runs;
    int start_checks;
    bool has_good_start;
    int64_t micros, last_size;
} ValidationCost;

struct Drop {
    Drops *drops;
    uint64_t id;

    /* Under the table's lock. */
    char *listed_as; /* its key in by_place, or NULL */
    struct timespec mtime;
    bool mtime_was_set; /* by the writer, not by the clock */
    int64_t used_at;    /* monotonic */

    /* Changed under both locks, and read under either. */
    Node *folder;
    char *name;
    uid_t user; /* who last wrote or moved it */
    int64_t size;
    DropHandle *writer; /* the one open handle that has written bytes */

    pthread_mutex_t lock; /* guards the rest, and is held while the file is prepared or published */
    Spool spool;
    int handles;
    int64_t window; /* see drop_set_window() */
    Validation validation;
    ValidationCost cost;

    /* Only state.c changes these. */
    DropState state;
    bool has_notice;         /* rejected/ says that its name is not read */
    char token[TOKEN_BYTES]; /* in the spool file's name */
    GError *failure;         /* what every write and close is told, until the file is emptied */
    int64_t accepted_size;   /* this much of its start is committed */
    Receipt accepted;        /* for those bytes */
    int64_t flushed_size;    /* the writer was told that this much had arrived */
    uint64_t generation;     /* grows when another handle's bytes take the place of one's own */
    char *earlier_refusal;   /* while it is moved back from rejected/, which confirms an accident */
};

/* drops.c */

/* Settled, empty, without a spool, not listed yet, and locked. */
Drop *drop_new(Drops *drops, DropPlace place, uid_t user);

/* No other file may be listed under its name. */
void drops_add_name(Drop *drop);
void drops_remove_name(Drop *drop);

/* Takes a file out of the table unless it is listed, and says whether it did. */
bool drops_forget(Drop *drop);

/* status.c. Only the first three do without the file's lock. */

int64_t drop_dataset(Drop *drop);

/* Sets the mtime: to now if @time is NULL. */
void drop_touch(Drop *drop, const struct timespec *time);

/* Fills in and returns @mtime if the writer has set one. Otherwise NULL. */
const struct timespec *drop_given_mtime(Drop *drop, struct timespec *mtime);

void drop_set_size(Drop *drop, int64_t size);
SpoolLabel drop_label(const Drop *drop);

/* What a file's name and folder make it. */
typedef enum {
    DROP_ROWS,
    DROP_SETTINGS, /* a private copy of dataset.ini, which replaces that when it is saved */
    DROP_WORKBOOK, /* a private copy of edit/data.xlsx, whose edits are committed */
    DROP_SCRATCH,  /* nothing, until it is renamed */
} DropKind;

DropKind place_kind(DropPlace place);
DropKind drop_kind(const Drop *drop);

/* Scratch that a desktop leaves behind, such as .DS_Store, and that is nobody's data. */
bool name_is_litter(const char *name);

/* handle.c, for names.c */

DropHandle *drop_open_locked(Drop *drop, int flags, uid_t user, GError **error);
