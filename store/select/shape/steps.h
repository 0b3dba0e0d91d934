/* The steps between a series' rows, and which is its usual one. */
#pragma once

#include "store/value/period.h"

/* Exactly one of the two is set, or neither if it is not known. */
typedef struct {
    int64_t ticks;
    int months;
} TimeStep;

TimeStep step_of_period(Period period, const TimeFormat *format);

/* In ticks. Every month counts as an average one, which is never off by half a month. */
double step_length(TimeStep step, const TimeFormat *format);

/* As in 15m, 1mo or 0.25s. */
char *step_dup(TimeStep step, const TimeFormat *format);

/* Counts the steps of several series, which are numbered from 0. */
typedef struct StepCounts StepCounts;

StepCounts *step_counts_new(const TimeFormat *format);
void step_counts_free(StepCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepCounts, step_counts_free)

#define NO_SERIES UINT32_MAX

/*
 * The rows go on from those before. Each one's series is below @series_count, or is NO_SERIES.
 * Returns how many different steps the series have had, each on its own.
 */
size_t step_counts_add(StepCounts *counts, const int64_t *times, const uint32_t *series,
                       size_t rows, size_t series_count);

/* For g_free(): the commonest step of each series, and of several such the shortest. */
TimeStep *step_counts_finish(StepCounts *counts);
