/*
 * What a column's values need of a typed destination. Nearly always that is its own type, but only
 * all of its values can show that a double or 64 bits hold them.
 */
#pragma once

#include "store/table/source.h"

/* The widest decimal that most engines have. */
enum {
    PROFILE_DECIMAL_DIGITS = 38
};

/* Starts zeroed. Other columns than numeric ones have `filled`, `text_bytes` and `far_times`. */
typedef struct {
    bool filled;       /* it has a value */
    bool fraction;     /* a value is spelled with a point or an exponent, or is infinite */
    bool infinite;     /* a value is inf or -inf, which no decimal holds */
    bool past_64_bits; /* a whole number does not fit 64 bits */
    bool inexact;   /* a double would change a whole number, or overflow, or flush a value to 0 */
    int digits;     /* the most before the point, with any exponent applied */
    int decimals;   /* the most after it */
    int text_bytes; /* of a text column's longest value */
    bool far_times; /* a timestamp is outside the years that nanoseconds can count */
} ValueProfile;

typedef enum {
    KIND_INTEGER, /* 64 bits; only ever an integer column */
    KIND_DOUBLE,
    KIND_DECIMAL, /* those would change a whole number, but PROFILE_DECIMAL_DIGITS hold them all */
    KIND_TEXT,    /* only their spelling does */
} ValueKind;

/* For a numeric @type. A zeroed @profile gives the kind that such a column normally has. */
ValueKind profile_kind(const ValueProfile *profile, ColumnType type);

/* Whether a decimal of @precision digits, of which @scale are decimals, holds the values. */
static inline bool profile_fits_decimal(const ValueProfile *profile, int precision, int scale)
{
    return !profile->infinite && profile->decimals <= scale && profile->digits <= precision - scale;
}

/* Whether a double is sure to hold these digits of a plain decimal exactly. */
static inline bool digits_fit_double(int64_t digits)
{
    const uint64_t limit = (uint64_t)1 << 53;
    return (uint64_t)digits + limit <= 2 * limit;
}

/* False if @cell, whose nearest double is @nearest, makes a column `inexact`. */
bool double_keeps_number(double nearest, Cell cell);

/* Widens @profile to cover @rows cells of a column of this @type, or to cover @other. */
void profile_add_cells(ValueProfile *profile, ColumnType type, const Vector *vector, size_t rows);
void profile_merge(ValueProfile *profile, const ValueProfile *other);

/* Reads @source to its end, on every core. Returns a ValueProfile per column, for g_free(). */
ValueProfile *profile_scan(Source *source, GError **error);
