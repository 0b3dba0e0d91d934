/*
 * The processes that have written through one handle. A process that dies closes its files like any
 * other, and only /proc tells the two apart. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef struct {
    pid_t opener;         /* the process */
    pthread_mutex_t lock; /* guards the rest */
    pid_t last_thread;
    GHashTable *processes;
} Writers;

void writers_init(Writers *writers, pid_t opener);
void writers_clear(Writers *writers);

/* A request names a thread, or 0 for one that is outside this process's namespace. */
void writers_add(Writers *writers, pid_t thread);

/*
 * For a close by @thread: why the file cannot be trusted, or NULL. It cannot if the process is
 * dying of a signal, or has written to it and is exiting with a failure.
 */
char *writers_check_close(Writers *writers, pid_t thread);
