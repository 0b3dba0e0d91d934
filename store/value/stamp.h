/* A time as it was written, before a dataset's zone and unit are applied. */
#pragma once

#include "store/value/time.h"

/* The smallest component that was written. */
typedef enum {
    STAMP_YEAR,
    STAMP_MONTH,
    STAMP_DAY,
    STAMP_HOUR,
    STAMP_MINUTE,
    STAMP_SECOND,
} StampComponent;

typedef struct {
    int64_t wall_seconds;
    int32_t nanos;
    int32_t offset_seconds;
    bool has_offset;
    StampComponent last_component;
} Stamp;

/*
 * Reads all of @text as YYYY[-MM[-DD[(T| )HH[:MM[:SS[.fraction]]][offset]]]], where the offset is
 * Z, +HH, +HHMM or +HH:MM. 24:00 is the next midnight. Digits past nanoseconds must be zeros.
 */
bool stamp_parse_iso(const char *text, size_t length, Stamp *stamp);
