/*
 * The kernel tells of a file's last close only after close() has returned. So that a writer still
 * sees its own write, each closed file holds a ticket until it is published, and later requests on
 * its dataset wait for the tickets that were taken before them.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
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
    bool ajar;
} Ticket;

/*
 * A file that its opener has closed may still be held by a child between fork and exec. Takes
 * @ticket for a moment, in case the release is about to follow.
 */
void barrier_expect(Barrier *barrier, Ticket *ticket, int64_t dataset);

/* Takes or keeps @ticket before anything can stall, and returns when it is its dataset's oldest. */
void barrier_raise(Barrier *barrier, Ticket *ticket, int64_t dataset);

/* Gives @ticket up, if it was taken. */
void barrier_lower(Barrier *barrier, Ticket *ticket);

void barrier_wait(Barrier *barrier, int64_t dataset);

/* A publish that waits for its file's mtime lets through the requests that setting it takes. */
void barrier_set_ajar(Barrier *barrier, Ticket *ticket, bool ajar);
void barrier_wait_unless_ajar(Barrier *barrier, int64_t dataset);
