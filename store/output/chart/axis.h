/* The axes of a chart: where a value or a time lies, and round ones to label. */
#pragma once

#include "store/value/interval.h"

enum {
    AXIS_TICKS = 12
};

typedef struct {
    double share; /* of the way along the axis, from 0 to 1 */
    char label[TIME_PRINT_MAX];
} Tick;

typedef struct {
    size_t count;
    Tick ticks[AXIS_TICKS];
} Ticks;

typedef struct {
    long double low, high; /* wider than a double, whose greatest values may be that far apart */
} ValueAxis;

/* Holds the finite numbers from @low to @high, with a little room. */
ValueAxis value_axis_around(double low, double high);

/* An infinity lies at the very end. */
double value_axis_share(ValueAxis axis, double value);
Ticks value_axis_ticks(ValueAxis axis, size_t most);

double time_axis_share(Interval times, int64_t time);

/* Labelled in wall time, and far enough apart for an axis that is @width characters long. */
Ticks time_axis_ticks(Interval times, const TimeFormat *format, size_t width);

/* Wall time with the precision of @format. */
char *time_axis_label(const TimeFormat *format, int64_t time);
