/* What a search for the time works on, what it has found, and its tests of cells. */
#pragma once

#include "store/input/layout/names.h"
#include "store/input/layout/sample.h"
#include "store/input/syntax/time_syntax.h"

enum {
    NO_FIELD = -1,
    TIME_FIELDS_MAX = 8
};

#define START_WORDS " start begin beginning beginn anfang from von "
#define END_WORDS " end ending stop until to ende bis "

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

typedef bool (*TimeCellTest)(const char *cell, const TimeSyntax *syntax);
bool looks_like_time(const char *cell, const TimeSyntax *syntax);
bool looks_like_date(const char *cell, const TimeSyntax *syntax);
bool looks_like_clock(const char *cell, const TimeSyntax *syntax);
bool looks_like_number(const char *cell, const TimeSyntax *syntax);
bool looks_like_year(const char *cell, const TimeSyntax *syntax);

/* Whether at least half of the field's filled cells pass. */
bool field_is_mostly(const TimeSearch *search, size_t field, TimeCellTest test,
                     const TimeSyntax *syntax);

/* Whether it has a format, or the unit of an epoch. */
bool syntax_is_given(const TimeSyntax *syntax);

/* Whether the field may go into the time: a column of the dataset never does. */
bool time_search_is_free(const TimeSearch *search, size_t field);

void time_fields_add(TimeFields *found, size_t field);
bool time_fields_has(const TimeFields *time, size_t field);

char *time_fields_text(const TimeFields *time, const SampleRow *row);

/* Whether @row has a time there. */
bool time_fields_fit(const TimeFields *time, const SampleRow *row);
