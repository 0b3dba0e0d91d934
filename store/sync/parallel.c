#include "store/sync/parallel.h"

#include <signal.h>

#include "store/base/cancel.h"

typedef struct {
    CallFunc call;
    void *data;
    Cancel *cancel;
    size_t count;
    pthread_mutex_t lock; /* guards the rest */
    size_t next;
    GError *error;
} Calls;

/* Takes the @outcome of the last call. False if there is no more to do. */
static bool calls_take(Calls *calls, GError **outcome, size_t *index)
{
    pthread_mutex_lock(&calls->lock);
    if (!calls->error)
        calls->error = g_steal_pointer(outcome);
    *index = calls->next++;
    bool goes_on = !calls->error && *index < calls->count;
    pthread_mutex_unlock(&calls->lock);
    return goes_on;
}

static void *calls_run(void *data)
{
    Calls *calls = data;
    cancel_adopt(calls->cancel);
    g_autoptr(GError) outcome = NULL;
    for (size_t index; calls_take(calls, &outcome, &index);)
        calls->call(index, calls->data, &outcome);
    return NULL;
}

bool parallel_each(size_t count, CallFunc call, void *data, GError **error)
{
    Calls calls = {call, data, cancel_current(), count, .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_t threads[PARALLEL_CALLS];
    size_t started = 0;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (size_t i = 1; i < MIN(count, PARALLEL_CALLS); i++)
        started += pthread_create(&threads[started], NULL, calls_run, &calls) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    calls_run(&calls);
    while (started)
        pthread_join(threads[--started], NULL);
    return error_pass(error, &calls.error);
}

struct TravelLock {
    bool is_alone;
};

static GRWLock travels;

TravelLock *travel_lock_take(bool is_clone)
{
    (is_clone ? g_rw_lock_writer_lock : g_rw_lock_reader_lock)(&travels);
    return g_memdup2(&(TravelLock){is_clone}, sizeof(TravelLock));
}

void travel_lock_release(TravelLock *lock)
{
    (lock->is_alone ? g_rw_lock_writer_unlock : g_rw_lock_reader_unlock)(&travels);
    g_free(lock);
}
