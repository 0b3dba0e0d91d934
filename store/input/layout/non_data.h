/* Tells the lines that only accompany a table, such as units and totals, from its rows. */
#pragma once

#include "store/input/layout/time_fields.h"

/* A line whose time starts with a digit is always a row, however wrong. */
bool row_is_timed(const SampleRow *row, const TimeFields *time);

/* Whether a cell of @row is a date by its spelling alone. */
bool row_holds_time(const SampleRow *row);

/* Whether @row, between the header and @first, the first row with a time, describes the columns. */
bool row_is_units(const SampleRow *row, const TimeFields *time, const SampleRow *first);

/* Whether @row would be a remark or a total if no row came after it. It has @whole width or not. */
bool row_is_closing_note(const SampleRow *row, const TimeFields *time, bool whole);
