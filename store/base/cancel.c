#include "store/base/cancel.h"

#include <stdatomic.h>

enum {
    WAKE_MICROS = 20000
};

struct Cancel {
    atomic_bool requested;
};

static _Thread_local struct {
    Cancel *token;
    bool (*poll)(void *data);
    void *poll_data;
} thread;

Cancel *cancel_new(void)
{
    return g_atomic_rc_box_new0(Cancel);
}

Cancel *cancel_ref(Cancel *token)
{
    return token ? g_atomic_rc_box_acquire(token) : NULL;
}

void cancel_unref(Cancel *token)
{
    if (token)
        g_atomic_rc_box_release(token);
}

void cancel_request(Cancel *token)
{
    token->requested = true;
}

Cancel *cancel_adopt(Cancel *token)
{
    Cancel *before = thread.token;
    thread.token = token;
    return before;
}

Cancel *cancel_current(void)
{
    return thread.token;
}

void cancel_poll_with(bool (*poll)(void *data), void *data)
{
    thread.poll = poll;
    thread.poll_data = data;
}

bool cancel_check(GError **error)
{
    Cancel *token = thread.token;
    if (!token)
        return true;
    if (!token->requested && thread.poll && thread.poll(thread.poll_data))
        cancel_request(token);
    return !token->requested || fail(error, ERROR_CANCELLED, "interrupted");
}

bool cancel_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, GError **error)
{
    if (!thread.token) {
        pthread_cond_wait(condition, mutex);
        return true;
    }
    int64_t until = g_get_monotonic_time() + WAKE_MICROS;
    const struct timespec deadline = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
    pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline);
    return cancel_check(error);
}
