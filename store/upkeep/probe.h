/* Holds the rows in a state's chunks against what the state says of them. */
#pragma once

#include "store/db/segment.h"

typedef struct {
    Store *store;
    Schema *schema;
    Segment *state;
    /* NULL, or a state that is verified apart. Only what @state has beyond it need then be read. */
    Segment *previous;
    GBytes *next_window; /* NULL if there is none, or it is not known */
    GError *error;       /* once it has run: why the state is unsound */
} Probe;

/* Takes references of its own. */
Probe *probe_new(Probe lent);
void probe_run(void *probe);
void probe_free(void *probe);
