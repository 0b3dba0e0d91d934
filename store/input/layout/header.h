/* Finds the line that names the columns, among titles, comments and units. */
#pragma once

#include "store/input/layout/time_fields.h"

/* Starts zeroed. */
typedef struct {
    Sample *sample;       /* split with the table's separator */
    const SampleRow *row; /* NULL if the names were given */
    GStrv names;          /* one for each field, empty where there is none */
    size_t below;         /* the first row of the sample that may be data */
    size_t levels;        /* how many lines the names were joined from, if several */
    TimeFields time;
    bool certain; /* no later row could make another line the header */
    bool own;     /* the table has the form of the dataset's own output */
} Header;

void header_clear(Header *header);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Header, header_clear)

static inline void header_swap(Header *a, Header *b)
{
    Header kept = *a;
    *a = *b;
    *b = kept;
}

/* By the usual separators, or the table's own, with the names on one line. */
bool header_find(const DelimitedText *table, const ReadContext *context, const NameIndex *known,
                 Header *header, GError **error);

/* Only succeeds if the table starts as the dataset's data.csv or data.xlsx would. */
bool header_find_own(const DelimitedText *table, const ReadContext *context, Header *header);

/* Lends the first rows below the header that have a time, or are rows of a reference table. */
GPtrArray *header_body(const Header *header);
