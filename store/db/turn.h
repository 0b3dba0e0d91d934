/*
 * A queue for each dataset, across processes, so that a busy feed cannot outrun a long change for
 * ever. A change that lost a race queues, and others publish only after it. A place counts only
 * while its process runs, so one that is stopped or killed holds the others up for a second.
 *
 * The queue is only about fairness: the writer lock alone keeps the store right.
 */
#pragma once

#include "store/db/store.h"

typedef struct Turn Turn;

/* Has no place in any queue yet. */
Turn *turn_new(Store *store);

/* Gives up its place. */
void turn_free(Turn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Turn, turn_free)

/* Whether nobody is ahead in @dataset's queue. Without a place, all who have one are ahead. */
bool turn_has_come(const Turn *turn, int64_t dataset);

/* Under the writer lock: takes the last place in @dataset's queue, unless it has one there. */
bool turn_queue(Turn *turn, int64_t dataset, GError **error);

/* Without the writer lock: waits until nobody is ahead. */
bool turn_wait(const Turn *turn, GError **error);
