/* Tells a thread's owner that the thread is about to be slow. */
#include "store/base/blocking.h"

static _Thread_local void (*watcher)(void *data);
static _Thread_local void *watcher_data;

void blocking_watch(void (*hand_on)(void *data), void *data)
{
    watcher = hand_on;
    watcher_data = data;
}

void about_to_block(void)
{
    void (*hand_on)(void *) = watcher;
    watcher = NULL;
    if (hand_on)
        hand_on(watcher_data);
}

void blocking_lock(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return;
    about_to_block();
    pthread_mutex_lock(mutex);
}
