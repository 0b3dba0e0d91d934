/* The words that say what a column, a line or a cell is, in the languages that files come in. */
#pragma once

#include <glib.h>

#include "store/input/syntax/time_pattern.h"

typedef enum {
    LIKENESS_NONE,
    LIKENESS_SOME, /* response_time, created_at */
    LIKENESS_FULL, /* Date, timestamp_utc, Time (GMT) */
} Likeness;

/* A list of words is in lower case, with a space on both sides of each. */
bool words_have(const char *list, Text word);
bool name_has_word(const char *name, const char *list);

/* The words of @name in lower case, up to any unit in brackets. camelCase is two. */
GStrv name_words(const char *name);

/* How much a column's name sounds like a time. */
Likeness name_time_likeness(const char *name);

/* Whether it names this component of a time, as "Year" and "HH" do. */
bool name_is_component(const char *name, TimeComponent component);

/* Whether it names a count within the year other than the month, such as the week. */
bool name_divides_year(const char *name);

/* Whether it names a time or any division of one, as "Stunde" and "Quarter" do. */
bool name_is_calendar(const char *name);

/* Whether it names something that is only written like a time of day, such as a duration. */
bool name_is_measured_clock(const char *name);

/* Whether it is plainly a unit, such as [kW] or m/s, rather than a name. */
bool cell_is_unit(const char *cell);

/* Whether @label is that of a closing line such as "Grand total". */
bool label_is_summary(const char *label);

/* From 1 to 12, or 0. */
int month_named(Text word);
bool word_is_weekday(Text word);

/* NA, null and their like. */
bool word_is_missing(Text word);

/* @text is valid UTF-8. */
bool text_has_letter_or_digit(Text text);

/* Whether @list has the name without its spaces and punctuation: Day_of_Year is dayofyear. */
bool name_is(const char *name, const char *list);
