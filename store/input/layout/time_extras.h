/* The columns that only say how to read the time: AM or PM, and the zone. */
#pragma once

#include "store/input/layout/time_search.h"

/* Adds them to @found, which has the time itself. */
void time_extras_find(const TimeSearch *search, TimeFields *found);
