/* Orders requests behind the closed files that are not yet published. */
#include "fs/drop/barrier.h"

#include "store/base/blocking.h"
#include "store/base/cancel.h"

enum {
    EXPECTED_MICROS = 250000
};

static _Thread_local pid_t requester;

void barrier_set_requester(pid_t thread)
{
    requester = thread;
}

static bool ticket_holds(const Ticket *ticket)
{
    return ticket->number && (!ticket->deadline || g_get_monotonic_time() < ticket->deadline);
}

static Ticket *find_blocker(const Barrier *barrier, int64_t dataset, uint64_t number,
                            bool is_setattr)
{
    for (const GList *link = barrier->tickets.head; link; link = link->next) {
        Ticket *ticket = link->data;
        if (ticket->number < number && (dataset == EVERY_DATASET || ticket->dataset == dataset) &&
            ticket_holds(ticket))
            return is_setattr && ticket->admits_setattr ? NULL : ticket;
    }
    return NULL;
}

/* Under the lock, as are the next two. Waits for the tickets below @number. */
static void wait_below(Barrier *barrier, int64_t dataset, uint64_t number, bool is_setattr)
{
    for (Ticket *blocker; (blocker = find_blocker(barrier, dataset, number, is_setattr));) {
        about_to_block();
        if (!is_setattr && requester && blocker->closer == requester)
            blocker->closer_waits = true;
        struct timespec deadline = {blocker->deadline / G_USEC_PER_SEC,
                                    blocker->deadline % G_USEC_PER_SEC * 1000};
        if (blocker->deadline)
            pthread_cond_clockwait(&barrier->changed, &barrier->lock, CLOCK_MONOTONIC, &deadline);
        else if (!cancel_wait(&barrier->changed, &barrier->lock, NULL))
            return;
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
    ticket->link.data = ticket;
    ticket->dataset = dataset;
    ticket->number = ++barrier->issued;
    ticket->closer_waits = false;
    g_queue_push_tail_link(&barrier->tickets, &ticket->link);
}

void barrier_expect(Barrier *barrier, Ticket *ticket, int64_t dataset)
{
    pthread_mutex_lock(&barrier->lock);
    ticket_take(barrier, ticket, dataset);
    ticket->closer = requester;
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

static void wait_in_turn(Barrier *barrier, int64_t dataset, bool is_setattr)
{
    pthread_mutex_lock(&barrier->lock);
    wait_below(barrier, dataset, ++barrier->issued, is_setattr);
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_wait(Barrier *barrier, int64_t dataset)
{
    wait_in_turn(barrier, dataset, false);
}

void barrier_wait_to_setattr(Barrier *barrier, int64_t dataset)
{
    wait_in_turn(barrier, dataset, true);
}

void barrier_lower(Barrier *barrier, Ticket *ticket)
{
    pthread_mutex_lock(&barrier->lock);
    ticket_give_up(barrier, ticket);
    pthread_mutex_unlock(&barrier->lock);
}

void barrier_admit_setattr(Barrier *barrier, Ticket *ticket, bool admits)
{
    pthread_mutex_lock(&barrier->lock);
    ticket->admits_setattr = admits;
    pthread_mutex_unlock(&barrier->lock);
    pthread_cond_broadcast(&barrier->changed);
}
