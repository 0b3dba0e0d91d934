/* Settles which hundred years two digits stand for. */
#pragma once

#include "store/input/typing/time_evidence.h"
#include "store/table/source.h"

typedef struct {
    int first;    /* of the hundred years; 0 for the usual ones */
    int earliest; /* if they are a guess, the two digits with which the rows begin; otherwise -1 */
} Century;

Century century_decide(const TimeEvidence *evidence, DateOrder order, const ReadContext *context);

/* The first and the last year of the dataset's rows. False if it has none. */
bool stored_years(const ReadContext *context, int years[2]);
