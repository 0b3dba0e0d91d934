/*
 * A thread that takes requests for everybody answers quick ones itself. Code that is about to wait
 * or to work for long says so first, and that thread then lets another take over.
 */
#pragma once

#include <pthread.h>

/* Has the calling thread's next about_to_block() call @hand_on. */
void blocking_watch(void (*hand_on)(void *data), void *data);

/* Does nothing on a thread that is not watched. */
void about_to_block(void);

/* Locks a mutex that others may hold for long. */
void blocking_lock(pthread_mutex_t *mutex);
