/* A time that is spread over several fields: finds those that go on from its first. */
#pragma once

#include "store/input/layout/time_search.h"

/* Joins the time of day that goes with a date: one with a time-like name, or else the only one. */
void time_join_clock(const TimeSearch *search, TimeFields *found);

/* Follows a year with its month, day and so on, as far as there are any. */
void time_join_components(const TimeSearch *search, TimeFields *found);

bool field_holds_year_days(const TimeSearch *search, size_t field);

/* Clocks such as 930. Among counts up to 24, only the name can say that they are not hours. */
bool field_holds_packed_clocks(const TimeSearch *search, size_t field, bool after_components);

/* Statistics offices leave the year and the month in front of their tables without names. */
bool field_is_unnamed_month(const TimeSearch *search, size_t field);
