/* What a file says of its times' zone: in a column's name, in a cell, or after the clock. */
#pragma once

#include "store/value/cell.h"
#include "store/value/zone.h"

typedef enum {
    STATED_NOTHING,
    STATED_OFFSET,       /* UTC, GMT+02:00 */
    STATED_ABBREVIATION, /* EST, CST: one offset, once it is known which is meant */
    STATED_REGION,       /* Europe/Berlin, CET/CEST, ET: clocks that change with the seasons */
} StatedKind;

typedef struct {
    StatedKind kind;
    int32_t offset;
    const char *abbreviation; /* for a region, one that a zone with the same clocks has, or NULL */
    const Zone *region;
} StatedZone;

/* How many bytes at the start of @text are an abbreviation, or shaped like a tz name. */
size_t zone_word_length(Text text);

/* All of @text. With @bare_hours, a number such as -5 or 5.5 is an offset. */
StatedZone stated_zone_parse(Text text, bool bare_hours);

StatedZone stated_zone_in_name(const char *name);

/* Whether @word is also an everyday word, as WEST is. */
bool zone_word_is_ordinary(Text word);

/*
 * The offset around the second @near. False if there are several and @timezone, or NULL, has none.
 */
bool abbreviation_offset(const char *abbreviation, const Zone *timezone, int64_t near,
                         int32_t *offset);

/* The settings that would settle it, for a message. */
char *abbreviation_advice(const char *abbreviation);

/* Whether times that are stated so are those that the clocks of @zone show. */
bool stated_zone_is(const StatedZone *stated, const Zone *zone);
