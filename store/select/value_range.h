/* FROM..TO in a column of numbers or timestamps. As in range/, TO is not included. */
#pragma once

#include "store/table/schema.h"
#include "store/value/decimal128.h"
#include "store/value/interval.h"

typedef struct {
    Decimal128 from, to;
    bool has_from, has_to;
} NumberRange;

/* @text has "..". Fails as refused. */
bool number_range_parse(const char *text, NumberRange *range, GError **error);
bool number_range_holds(const NumberRange *range, Decimal128 number);

/* Whether it holds any number from @least to @most. */
bool number_range_meets(const NumberRange *range, Decimal128 least, Decimal128 most);

/* The digits of the plain decimals of @form that it holds. */
Interval number_range_digits(const NumberRange *range, uint8_t form);

/* How the ranges of that timestamp column are read, and its cells counted. */
TimeFormat timestamp_range_format(const Schema *schema, size_t column);
