/*
 * The kernel tells of a file's last close only after close() has returned. So that a writer still
 * sees its own write, each closed file holds a ticket until it is published, and later requests on
 * its dataset wait for the tickets that were taken before them.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define EVERY_DATASET 0

typedef struct {
    pthread_mutex_t lock; /* guards the rest, and the tickets */
    pthread_cond_t changed;
    GQueue tickets; /* oldest first */
    uint64_t issued;
} Barrier;

#define BARRIER_INIT                                                           \
    {                                                                          \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
    }

/* Starts zeroed. */
typedef struct {
    GList link;
    int64_t dataset;
    uint64_t number;  /* 0 unless it is in the queue */
    int64_t deadline; /* monotonic microseconds; 0 unless its release is only expected */
    bool admits_setattr;
    pid_t closer;             /* the thread that closed the file, or 0 if that is not known */
    atomic_bool closer_waits; /* it has since asked for something that waits for this ticket */
} Ticket;

/* Says whose request the calling thread handles from now on. */
void barrier_set_requester(pid_t thread);

/*
 * A file that its opener has closed may still be held by a child between fork and exec. Takes
 * @ticket for a moment, in case the release is about to follow.
 */
void barrier_expect(Barrier *barrier, Ticket *ticket, int64_t dataset);

/* Takes or keeps @ticket before anything can block, and returns when it is its dataset's oldest. */
void barrier_raise(Barrier *barrier, Ticket *ticket, int64_t dataset);

/* Gives @ticket up, if it was taken. */
void barrier_lower(Barrier *barrier, Ticket *ticket);

/* Cancelled work stops waiting, so it must call cancel_check() next. */
void barrier_wait(Barrier *barrier, int64_t dataset);

/*
 * `install -p` closes x.csv, looks it up again, and sets its mtime. If the commit waits for that
 * mtime, those two requests must not wait for the commit. So they use the second function, which a
 * ticket lets pass while it @admits them.
 */
void barrier_admit_setattr(Barrier *barrier, Ticket *ticket, bool admits);
void barrier_wait_to_setattr(Barrier *barrier, int64_t dataset);
