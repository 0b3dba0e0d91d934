/*
 * Stops work that is no longer wanted. A thread adopts a token, and the jobs that it pushes inherit
 * it. Once the token is cancelled, source_next() and job_queue_drain() fail as ERROR_CANCELLED, so
 * only a long loop that uses neither needs a check of its own.
 */
#pragma once

#include <pthread.h>

#include "store/base/error.h"

typedef struct Cancel Cancel;

Cancel *cancel_new(void);
Cancel *cancel_ref(Cancel *token); /* passes NULL through */
void cancel_unref(Cancel *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cancel, cancel_unref)

/* For good. May be called from any thread, and from a signal handler. */
void cancel_request(Cancel *token);

/* Borrows @token, or NULL, for the calling thread. Returns the one before, to be adopted again. */
Cancel *cancel_adopt(Cancel *token);
Cancel *cancel_current(void);

/*
 * For a cause that must be looked for, such as another process's signal. Each check on the calling
 * thread then asks @poll, and cancels the thread's token if that says true. NULL ends this.
 */
void cancel_poll_with(bool (*poll)(void *data), void *data);

/* Fails as ERROR_CANCELLED if the calling thread's token is cancelled. */
bool cancel_check(GError **error);

/* As pthread_cond_wait(), but wakes now and then for cancel_check(). Call it in a loop. */
bool cancel_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, GError **error);
