/* Settles whether 01/02/24 has the day, the month or the year first. */
#pragma once

#include "store/input/layout/layout.h"
#include "store/input/typing/time_evidence.h"

/* A bit for each order that the rows and the dataset's earlier files leave open. */
unsigned order_candidates(const TimeEvidence *evidence, const Layout *layout,
                          const ReadContext *context);

/* The likeliest of them. */
DateOrder order_decide(const TimeEvidence *evidence, const Layout *layout,
                       const ReadContext *context);

/* What the column or its `time_format` showed, for the dataset's memory. NULL if nothing. */
char *order_word(const TimeEvidence *evidence, const Layout *layout, const ReadContext *context);

/* Such as "day first". */
const char *order_name(DateOrder order);
