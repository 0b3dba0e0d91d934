/* Orders requests behind the closed files that are not yet published. */
#include "fs/drop/barrier.h"

#include "fs/tree/stall.h"

static bool is_blocked(const Barrier *barrier, int64_t dataset, uint64_t number, bool through_ajar)
{
    for (const GList *link = barrier->tickets.head; link; link = link->next) {
        const Ticket *ticket = link->data;
        if (ticket->number < number && (dataset == EVERY_DATASET || ticket->dataset == dataset))
            return !(through_ajar && ticket->ajar);
    }
    return false;
}

/* Takes the next number, for @ticket if there is one, and waits for the lower ones. */
static void queue_up(Barrier *barrier, int64_t dataset, Ticket *ticket, bool through_ajar)
{
    pthread_mutex_lock(&barrier->lock);
    uint64_t number = ++barrier->issued;
    if (ticket) {
        *ticket = (Ticket){.link.data = ticket, .dataset = dataset, .number = number};
        g_queue_push_tail_link(&barrier->tickets, &ticket->link);
    }
    while (is_blocked(barrier, dataset, number, through_ajar)) {
        stall_announce();
        pthread_cond_wait(&barrier->changed, &barrier->lock);
    }
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_raise(Barrier *barrier, Ticket *ticket, int64_t dataset)
{
    queue_up(barrier, dataset, ticket, false);
}

void barrier_wait(Barrier *barrier, int64_t dataset)
{
    queue_up(barrier, dataset, NULL, false);
}

void barrier_wait_unless_ajar(Barrier *barrier, int64_t dataset)
{
    queue_up(barrier, dataset, NULL, true);
}

void barrier_lower(Barrier *barrier, Ticket *ticket)
{
    pthread_mutex_lock(&barrier->lock);
    g_queue_unlink(&barrier->tickets, &ticket->link);
    pthread_mutex_unlock(&barrier->lock);
    pthread_cond_broadcast(&barrier->changed);
}

void barrier_set_ajar(Barrier *barrier, Ticket *ticket, bool ajar)
{
    pthread_mutex_lock(&barrier->lock);
    ticket->ajar = ajar;
    pthread_mutex_unlock(&barrier->lock);
    pthread_cond_broadcast(&barrier->changed);
}
