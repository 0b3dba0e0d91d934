/*
 * Makes fork() safe. A child has none of our threads, and must inherit no connection to SQLite: it
 * would believe that it holds the parent's locks. So a fork waits until no work is under way, ends
 * the threads and closes the connections. Both sides start them again when they need them.
 */
#pragma once

#include "store/db/store.h"

/* What a fork waits for. */
typedef enum {
    HOLD_CALL,   /* work that may need the GIL, which it therefore starts without */
    HOLD_NATIVE, /* work that never needs the GIL, but whose caller may have it */
} Hold;

void fork_hold(Hold hold);
void fork_allow(Hold hold);

/* The stores whose connections are closed. Call these under a hold. */
void fork_watch(Store *store);
void fork_unwatch(Store *store);

/* Once. */
void fork_init(void);

/* For os.register_at_fork(). The first is called without the GIL, and waits for the calls. */
void fork_prepare(void);
void fork_finish(bool in_child);
