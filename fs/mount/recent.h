/*
 * What a thread did a moment ago, where its next request means something else for that: `mv` has
 * just removed dataset.ini, or `cp -a` has just set a folder's times. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock; /* guards the rest */
    GQueue acts;          /* oldest first */
} Recent;

#define RECENT_INIT                       \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

void recent_clear(Recent *recent);

/* Remembers for a few seconds that @thread did it to @subject. */
void recent_add(Recent *recent, pid_t thread, uint64_t subject);

bool recent_has(Recent *recent, pid_t thread, uint64_t subject);

/* Whether it did, which is then forgotten. */
bool recent_take(Recent *recent, pid_t thread, uint64_t subject);
