/* Weighs one line as the header of one row. */
#pragma once

#include "store/input/layout/header.h"

typedef struct {
    const DelimitedText *table;
    const ReadContext *context;
    const NameIndex *known;
    Sample *sample;
    GStrv given;      /* names that replace the header, or NULL */
    size_t row_limit; /* how far down the first row may be */
    size_t effort;    /* cells weighed so far, to bound the work on a table without times */
} HeaderSearch;

typedef struct {
    const SampleRow *row; /* NULL if the names were given */
    size_t index, data_index;
    TimeFields time;
    bool row_names; /* the rows start with one of R's, which the header does not name */
    bool fits;      /* it is as wide as the row, and names most of its values */
    size_t known_names, named;
    bool time_named, time_hinted, numeric;
    const SampleRow *rival; /* a line that would do as well */
} Candidate;

/* The names that @candidate gives the fields. */
GStrv candidate_names(const HeaderSearch *search, const Candidate *candidate);

/* The best header for the row at @data_index. False if none makes a time of it. */
bool candidate_for_row(HeaderSearch *search, size_t data_index, Candidate *best);

static inline bool candidate_is_strong(const Candidate *candidate)
{
    return candidate->fits && (candidate->time_named || candidate->known_names);
}
