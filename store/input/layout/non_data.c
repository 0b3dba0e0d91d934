/* In doubt a line is a row, so that one that has lost its time is refused rather than skipped. */
#include "store/input/layout/non_data.h"

#include "store/input/syntax/amount.h"
#include "store/input/syntax/words.h"

static const char DIGITS[] = "0123456789";

static const char *time_cell(const SampleRow *row, const TimeFields *time)
{
    return row_cell(row, time->fields[0]);
}

bool row_is_timed(const SampleRow *row, const TimeFields *time)
{
    return g_ascii_isdigit(*time_cell(row, time)) || time_fields_fit(time, row);
}

/* A date has two numbers or more, or six digits together. A name such as c123 has neither. */
static bool has_digits_for_date(const char *cell)
{
    const char *first = cell + strcspn(cell, DIGITS);
    size_t length = strspn(first, DIGITS);
    return length >= sizeof "240131" - 1 || strpbrk(first + length, DIGITS);
}

bool row_holds_time(const SampleRow *row)
{
    for (size_t i = 0; i < row->width; i++) {
        Text cell = text_of(row->cells[i]);
        Written written;
        if (has_digits_for_date(cell.bytes) && !text_is_numeral(cell) &&
            time_syntax_parse(&(TimeSyntax){0}, cell, &written) && written.traits & TRAIT_DAY)
            return true;
    }
    return false;
}

/* The second header line of the RDB format: each field's width and type, such as 10d. */
static bool is_rdb_formats(const SampleRow *row)
{
    for (size_t i = 0; i < row->width; i++) {
        const char *type = row->cells[i] + strspn(row->cells[i], DIGITS);
        if (type == row->cells[i] || !*type || !strchr("sdn", *type) || type[1])
            return false;
    }
    return row->width > 1;
}

bool row_is_units(const SampleRow *row, const TimeFields *time, const SampleRow *first)
{
    if (is_rdb_formats(row))
        return true;
    if (row_is_timed(row, time))
        return false;
    if (row->blank || row->comment)
        return true;

    const char *label = time_cell(row, time);
    bool described = *label && !text_has_digit(text_of(label)) && !word_is_missing(text_of(label));
    size_t numbers = 0, ones = 0, units = 0;
    for (size_t i = 0; i < row->width; i++) {
        Text cell = text_of(row->cells[i]);
        if (!cell.length || time_fields_has(time, i) || word_is_missing(cell))
            continue;
        bool number = text_is_numeral(cell), one = g_str_equal(cell.bytes, "1");
        ones += one;
        numbers += number && !one;
        units += !number && (strchr("([", cell.bytes[0]) ||
                             (first && text_is_amount(text_of(row_cell(first, i)))));
    }
    /* 1 is the unit of a ratio. */
    return !numbers && !row_holds_time(row) &&
           (units || (!ones && (described || row->filled == 1) && *row->cells[0]));
}

bool row_is_closing_note(const SampleRow *row, const TimeFields *time, bool whole)
{
    size_t first = 0, numbers = 0;
    while (first < row->width && !*row->cells[first])
        first++;
    for (size_t i = first; i < row->width; i++)
        numbers += text_is_amount(text_of(row->cells[i]));
    const char *label = row_cell(row, first), *when = time_cell(row, time);
    if (word_is_missing(text_of(when)))
        return false;
    if (numbers && (label_is_summary(label) || label_is_summary(when)))
        return true;
    /* A row that was cut off before its time is no remark. */
    bool cut_off = row->count <= time->fields[0] && !strchr(label, ' ');
    if (!numbers && !cut_off && (row->filled == 1 ? first == 0 || *when || !whole : !whole))
        return true;
    bool prose = strstr(label, ": ") || g_str_has_suffix(label, ":") || strstr(label, "©");
    return prose ||
           (strchr(when, ' ') && (!whole || (!numbers && !text_has_digit(text_of(when)))) &&
            !text_is_clock(text_of(when)));
}
