#include "fs/python/fork.h"

#include <pthread.h>

#include "store/base/workers.h"

/* A hold reads, and a fork writes. New holds queue behind a fork, or it might wait for ever. */
#define UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
static pthread_rwlock_t locks[] = {[HOLD_CALL] = UNLOCKED, [HOLD_NATIVE] = UNLOCKED};
static _Thread_local int depths[G_N_ELEMENTS(locks)];
static _Thread_local bool is_forking;

static pthread_mutex_t stores_lock = PTHREAD_MUTEX_INITIALIZER;
static GSList *stores;

void fork_hold(Hold hold)
{
    if (!depths[hold]++)
        pthread_rwlock_rdlock(&locks[hold]);
}

void fork_allow(Hold hold)
{
    if (!--depths[hold])
        pthread_rwlock_unlock(&locks[hold]);
}

void fork_watch(Store *store)
{
    pthread_mutex_lock(&stores_lock);
    stores = g_slist_prepend(stores, store);
    pthread_mutex_unlock(&stores_lock);
}

void fork_unwatch(Store *store)
{
    pthread_mutex_lock(&stores_lock);
    stores = g_slist_remove(stores, store);
    pthread_mutex_unlock(&stores_lock);
}

/* A signal handler that forks within a call cannot wait for it, and its child must not use us. */
void fork_prepare(void)
{
    is_forking = !depths[HOLD_CALL]++;
    if (is_forking)
        pthread_rwlock_wrlock(&locks[HOLD_CALL]);
}

static void lock_open(Hold hold, bool in_child)
{
    if (is_forking && in_child)
        locks[hold] = (pthread_rwlock_t)UNLOCKED;
    else if (is_forking)
        pthread_rwlock_unlock(&locks[hold]);
}

void fork_finish(bool in_child)
{
    /* If this module was imported by another thread meanwhile, nothing was prepared. */
    if (!depths[HOLD_CALL])
        return;
    depths[HOLD_CALL]--;
    lock_open(HOLD_CALL, in_child);
    is_forking = false;
}

/* Runs within fork(). One that Python did not announce is followed by exec(), and needs nothing. */
static void native_stop(void)
{
    if (!is_forking)
        return;
    pthread_rwlock_wrlock(&locks[HOLD_NATIVE]);
    workers_stop();
    for (const GSList *store = stores; store; store = store->next)
        store_disconnect(store->data);
}

static void native_resume_parent(void)
{
    lock_open(HOLD_NATIVE, false);
}

static void native_resume_child(void)
{
    lock_open(HOLD_NATIVE, true);
}

void fork_init(void)
{
    pthread_atfork(native_stop, native_resume_parent, native_resume_child);
}
