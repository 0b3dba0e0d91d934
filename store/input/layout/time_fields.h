/* Finds the fields that give each row's time, from the names and some rows. */
#pragma once

#include "store/input/layout/time_search.h"

/* False if no names could make time_fields_find() succeed on @row alone. */
bool row_may_have_time(const SampleRow *row, const DelimitedText *table,
                       const ReadContext *context);

/* False unless the rows hold times. */
bool time_fields_find(const TimeSearch *search, TimeFields *found);

/* By the names alone, for a file whose times are missing or in no known spelling. */
bool time_fields_named(const TimeSearch *search, TimeFields *found);
