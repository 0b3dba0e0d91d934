/*
 * A set of times in bounded room. It is exact up to SPANS_MAX separate stretches; beyond that the
 * narrowest gaps are closed, so it may hold too much but never too little.
 */
#pragma once

#include "store/value/interval.h"

enum {
    SPANS_MAX = 64
};

/* All zero is the empty set. */
typedef struct {
    size_t count;
    uint64_t closed; /* no gap of this width or less is left */
    Interval all[SPANS_MAX];
} Spans;

/* @span must not start before any that was added earlier. */
void spans_add(Spans *spans, Interval span);

void spans_join(Spans *spans, const Spans *other);

bool spans_overlap(const Spans *spans, Interval interval);

/* The least interval that holds them all. */
Interval spans_extent(const Spans *spans);

/* Each span's start and end, in decimal, between spaces. */
char *spans_print(const Spans *spans);
Spans spans_parse(const char *text);
