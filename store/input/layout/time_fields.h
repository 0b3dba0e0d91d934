/* Finds the fields that give each row's time, from the names and some rows. */
#pragma once

#include "store/input/layout/names.h"
#include "store/input/layout/sample.h"
#include "store/input/syntax/time_syntax.h"

enum {
    TIME_FIELDS_MAX = 8
};

/* Their texts, joined by spaces, are the time. */
typedef struct {
    size_t count; /* 0 in a reference table */
    size_t fields[TIME_FIELDS_MAX];
    TimeSyntax syntax;
    bool rival_clocks; /* several times of day could go with the date */
    bool has_zone_field;
    size_t zone_field; /* it is no column, but is not joined to the others either */
} TimeFields;

typedef struct {
    const ReadContext *context;
    const NameIndex *known;
    const DelimitedText *table;
    GStrv names;
    const SampleRow *const *rows;
    size_t row_count;
} TimeSearch;

/* False if no names could make time_fields_find() succeed on @row alone. */
bool row_may_have_time(const SampleRow *row, const DelimitedText *table,
                       const ReadContext *context);

/* False unless the rows hold times. */
bool time_fields_find(const TimeSearch *search, TimeFields *found);

/* By the names alone, for a file whose times are missing or in no known spelling. */
bool time_fields_named(const TimeSearch *search, TimeFields *found);

/* Whether the field may go into the time: a column of the dataset never does. */
bool time_search_is_free(const TimeSearch *search, size_t field);

bool time_fields_has(const TimeFields *time, size_t field);

char *time_fields_text(const TimeFields *time, const SampleRow *row);

/* Whether @row has a time there. */
bool time_fields_fit(const TimeFields *time, const SampleRow *row);
