/* Tells a thread's owner that the thread is about to be slow. */
#include "fs/tree/stall.h"

static _Thread_local void (*watcher)(void *data);
static _Thread_local void *watcher_data;

void stall_watch(void (*hand_on)(void *data), void *data)
{
    watcher = hand_on;
    watcher_data = data;
}

void stall_announce(void)
{
    void (*hand_on)(void *) = watcher;
    watcher = NULL;
    if (hand_on)
        hand_on(watcher_data);
}

void stall_lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return;
    stall_announce();
    pthread_mutex_lock(mutex);
}
