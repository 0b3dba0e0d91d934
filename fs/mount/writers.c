#include "fs/mount/writers.h"

#include <signal.h>

#include "fs/mount/process.h"

void writers_init(Writers *writers, pid_t opener)
{
    *writers = (Writers){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .opener = opener ? process_of(opener) : 0,
                         .processes = g_hash_table_new(NULL, NULL)};
}

void writers_clear(Writers *writers)
{
    g_hash_table_destroy(writers->processes);
}

void writers_add(Writers *writers, pid_t thread)
{
    pthread_mutex_lock(&writers->lock);
    if (thread && thread != writers->last_thread)
        g_hash_table_add(writers->processes, GINT_TO_POINTER(process_of(thread)));
    writers->last_thread = thread;
    pthread_mutex_unlock(&writers->lock);
}

/*
 * A process that only inherited the file may have been about to write, as in
 * `{ echo header; producer; } > f`. But two deaths are routine: `yes` in `yes | head > f`, and the
 * forked workers that Python's multiprocessing.Pool terminates when it is done with them.
 */
static bool is_routine(Ending ending, bool is_opener)
{
    return ending.signal == SIGPIPE || (ending.signal == SIGTERM && ending.is_fork && !is_opener);
}

char *writers_check_close(Writers *writers, pid_t thread)
{
    Ending ending = process_ending(thread);
    if (!ending.signal && !ending.exit_status)
        return NULL;
    pid_t process = process_of(thread);
    pthread_mutex_lock(&writers->lock);
    bool has_written = g_hash_table_contains(writers->processes, GINT_TO_POINTER(process));
    pthread_mutex_unlock(&writers->lock);

    if (ending.signal && (has_written || !is_routine(ending, process == writers->opener)))
        return g_strdup_printf("a process that had it open was killed by signal %d", ending.signal);
    if (has_written)
        return g_strdup_printf("its writer failed with exit status %d", ending.exit_status);
    return NULL;
}
