#include "store/select/value_range.h"

#include "store/base/problems.h"
#include "store/value/number.h"

static bool end_parse(const char *text, size_t length, Decimal128 *end, bool *is_given)
{
    Cell cell = cell_parse(text, length);
    *is_given = length;
    if (length && !number_is_valid(cell))
        return false;
    *end = length ? decimal128_of_cell(cell) : (Decimal128){0};
    return true;
}

bool number_range_parse(const char *text, NumberRange *range, GError **error)
{
    const char *dots = strstr(text, ".."), *to = dots + 2;
    g_autofree char *shown = text_excerpt(text, strlen(text));
    /* 1...5 could end at 5 or at .5. */
    if (*to == '.' || !end_parse(text, dots - text, &range->from, &range->has_from) ||
        !end_parse(to, strlen(to), &range->to, &range->has_to))
        return fail(
            error, ERROR_REFUSED,
            "\"%s\" is not a range of numbers: write FROM..TO, such as 0.5..30, 30.. or ..0",
            shown);
    if (range->has_from && range->has_to && decimal128_compare(range->from, range->to) >= 0)
        return fail(error, ERROR_REFUSED,
                    "the range \"%s\" is empty: its end, which is not included, must be above its "
                    "start",
                    shown);
    return true;
}

bool number_range_holds(const NumberRange *range, Decimal128 number)
{
    return number_range_meets(range, number, number);
}

bool number_range_meets(const NumberRange *range, Decimal128 least, Decimal128 most)
{
    return (!range->has_from || decimal128_compare(most, range->from) >= 0) &&
           (!range->has_to || decimal128_compare(least, range->to) < 0);
}

/* The least digits with these @decimals that are not below @end, or the nearest that fit. */
static int64_t digits_from(Decimal128 end, int decimals)
{
    if (end.infinite)
        return decimal128_compare(end, (Decimal128){0}) > 0 ? INT64_MAX : INT64_MIN;
    Int128 digits = end.digits;
    for (; end.decimals < decimals && digits && digits == (int64_t)digits; end.decimals++)
        digits *= 10;
    for (; end.decimals > decimals && digits && digits != 1; end.decimals--)
        digits = digits / 10 + (digits % 10 > 0);
    return (int64_t)CLAMP(digits, INT64_MIN, INT64_MAX);
}

Interval number_range_digits(const NumberRange *range, uint8_t form)
{
    return (Interval){range->has_from ? digits_from(range->from, form - FORM_INTEGER) : INT64_MIN,
                      range->has_to ? digits_from(range->to, form - FORM_INTEGER) : INT64_MAX};
}

TimeFormat timestamp_range_format(const Schema *schema, size_t column)
{
    TimeFormat format = timestamp_time_format(&schema->columns[column].time);
    format.zone = format.zoned ? format.zone ?: schema->time.zone : NULL;
    return format;
}
