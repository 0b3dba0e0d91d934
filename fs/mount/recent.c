#include "fs/mount/recent.h"

enum {
    RECENT_MICROS = 5 * G_USEC_PER_SEC,
    ACTS_MAX = 1024,
};

typedef struct {
    pid_t thread;
    uint64_t subject;
    int64_t at; /* monotonic */
} Act;

void recent_clear(Recent *recent)
{
    g_queue_clear_full(&recent->acts, g_free);
}

void recent_add(Recent *recent, pid_t thread, uint64_t subject)
{
    recent_take(recent, thread, subject);
    Act *act = g_new(Act, 1);
    *act = (Act){thread, subject, g_get_monotonic_time()};
    pthread_mutex_lock(&recent->lock);
    g_queue_push_tail(&recent->acts, act);
    if (recent->acts.length > ACTS_MAX)
        g_free(g_queue_pop_head(&recent->acts));
    pthread_mutex_unlock(&recent->lock);
}

static int act_compare(const void *a, const void *b)
{
    const Act *one = a, *other = b;
    return one->thread != other->thread || one->subject != other->subject;
}

static bool recent_find(Recent *recent, pid_t thread, uint64_t subject, bool forgets)
{
    int64_t since = g_get_monotonic_time() - RECENT_MICROS;
    pthread_mutex_lock(&recent->lock);
    for (const Act *oldest; (oldest = g_queue_peek_head(&recent->acts)) && oldest->at < since;)
        g_free(g_queue_pop_head(&recent->acts));
    GList *found = g_queue_find_custom(&recent->acts, &(Act){thread, subject, 0}, act_compare);
    if (found && forgets) {
        g_free(found->data);
        g_queue_delete_link(&recent->acts, found);
    }
    pthread_mutex_unlock(&recent->lock);
    return found != NULL;
}

bool recent_has(Recent *recent, pid_t thread, uint64_t subject)
{
    return recent_find(recent, thread, subject, false);
}

bool recent_take(Recent *recent, pid_t thread, uint64_t subject)
{
    return recent_find(recent, thread, subject, true);
}
