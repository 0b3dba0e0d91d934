/* Orders requests behind the closed files that are not yet published. */
#include "fs/drop/barrier.h"

#include "store/base/blocking.h"

enum {
    EXPECTED_MICROS = 250000
};

static bool ticket_holds(const Ticket *ticket)
{
    return ticket->number && (!ticket->deadline || g_get_monotonic_time() < ticket->deadline);
}

static const Ticket *find_blocker(const Barrier *barrier, int64_t dataset, uint64_t number,
                                  bool through_ajar)
{
    for (const GList *link = barrier->tickets.head; link; link = link->next) {
        const Ticket *ticket = link->data;
        if (ticket->number < number && (dataset == EVERY_DATASET || ticket->dataset == dataset) &&
            ticket_holds(ticket))
            return through_ajar && ticket->ajar ? NULL : ticket;
    }
    return NULL;
}

/* Under the lock, as are the next two. Waits for the tickets below @number. */
static void wait_below(Barrier *barrier, int64_t dataset, uint64_t number, bool through_ajar)
{
    for (const Ticket *blocker; (blocker = find_blocker(barrier, dataset, number, through_ajar));) {
        about_to_block();
        struct timespec deadline = {blocker->deadline / G_USEC_PER_SEC,
                                    blocker->deadline % G_USEC_PER_SEC * 1000};
        if (blocker->deadline)
            pthread_cond_clockwait(&barrier->changed, &barrier->lock, CLOCK_MONOTONIC, &deadline);
        else
            pthread_cond_wait(&barrier->changed, &barrier->lock);
    }
}

static void ticket_give_up(Barrier *barrier, Ticket *ticket)
{
    if (!ticket->number)
        return;
    g_queue_unlink(&barrier->tickets, &ticket->link);
    ticket->number = 0;
    pthread_cond_broadcast(&barrier->changed);
}

static void ticket_take(Barrier *barrier, Ticket *ticket, int64_t dataset)
{
    ticket_give_up(barrier, ticket);
    *ticket = (Ticket){.link.data = ticket, .dataset = dataset, .number = ++barrier->issued};
    g_queue_push_tail_link(&barrier->tickets, &ticket->link);
}

void barrier_expect(Barrier *barrier, Ticket *ticket, int64_t dataset)
{
    pthread_mutex_lock(&barrier->lock);
    ticket_take(barrier, ticket, dataset);
    ticket->deadline = g_get_monotonic_time() + EXPECTED_MICROS;
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_raise(Barrier *barrier, Ticket *ticket, int64_t dataset)
{
    pthread_mutex_lock(&barrier->lock);
    if (!ticket_holds(ticket))
        ticket_take(barrier, ticket, dataset);
    ticket->deadline = 0;
    wait_below(barrier, dataset, ticket->number, false);
    pthread_mutex_unlock(&barrier->lock);
}

static void wait_in_turn(Barrier *barrier, int64_t dataset, bool through_ajar)
{
    pthread_mutex_lock(&barrier->lock);
    wait_below(barrier, dataset, ++barrier->issued, through_ajar);
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_wait(Barrier *barrier, int64_t dataset)
{
    wait_in_turn(barrier, dataset, false);
}

void barrier_wait_unless_ajar(Barrier *barrier, int64_t dataset)
{
    wait_in_turn(barrier, dataset, true);
}

void barrier_lower(Barrier *barrier, Ticket *ticket)
{
    pthread_mutex_lock(&barrier->lock);
    ticket_give_up(barrier, ticket);
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_set_ajar(Barrier *barrier, Ticket *ticket, bool ajar)
{
    pthread_mutex_lock(&barrier->lock);
    ticket->ajar = ajar;
    pthread_mutex_unlock(&barrier->lock);
    pthread_cond_broadcast(&barrier->changed);
}
