#include "store/input/xlsx/swapped.h"

#include "store/value/time.h"

enum {
    MONTHS = 12,
    MONTH_AT = 5, /* in 2024-11-03 */
    DAY_AT = 8,
    DATE_BYTES = 10,
};

/* The three numbers that @text starts with, if one and the same mark parts them. */
static bool read_numbers(Text text, int numbers[3])
{
    const char *at = text.bytes, *end = at + text.length;
    char mark = 0;
    for (int i = 0; i < 3; i++) {
        const char *start = at;
        for (numbers[i] = 0; at < end && at - start < 4 && g_ascii_isdigit(*at); at++)
            numbers[i] = 10 * numbers[i] + (*at - '0');
        if (at == start || (i < 2 && (at == end || !strchr("/.-", *at) || (mark && *at != mark))))
            return false;
        if (i < 2)
            mark = *at++;
    }
    return true;
}

/* Texts may have years of two digits, so those are compared, from 50 round to 49. */
static void step(DateSteps *steps, Date date)
{
    int next = (date.year + 50) % 100 * 10000 + date.month * 100 + date.day;
    steps->forwards += steps->last && next > steps->last;
    steps->backwards += next < steps->last;
    steps->last = next;
}

void swapped_note(Swapped *column, int64_t line, const SheetCell *cell)
{
    int numbers[3];
    if (column->ruled_out || cell->content == CONTENT_NUMBER || !read_numbers(cell->text, numbers))
        return;
    if (cell->content == CONTENT_TIME) {
        column->ruled_out = numbers[2] > MONTHS;
        if (!column->date_line && numbers[1] != numbers[2])
            column->date_line = line;
        step(&column->as_saved, (Date){numbers[0], numbers[1], numbers[2]});
        step(&column->turned, (Date){numbers[0], numbers[2], numbers[1]});
        return;
    }
    Date date = {numbers[2], MIN(numbers[0], numbers[1]), MAX(numbers[0], numbers[1])};
    column->ruled_out = date.day <= MONTHS || date.day > 31 || date.month > MONTHS;
    column->has_clocks |= memchr(cell->text.bytes, ':', cell->text.length) != NULL;
    column->text_line = column->text_line ?: line;
    step(&column->as_saved, date);
    step(&column->turned, date);
}

static int64_t disorder(const DateSteps *steps)
{
    return MIN(steps->forwards, steps->backwards);
}

SwapVerdict swapped_judge(const Swapped *column)
{
    if (column->ruled_out || !column->date_line || !column->text_line)
        return SWAPPED_NO;
    int64_t as_saved = disorder(&column->as_saved), turned = disorder(&column->turned);
    /* In shuffled rows, either may come out a little ahead by chance. */
    return 2 * turned < as_saved ? SWAPPED_YES : turned && !as_saved ? SWAPPED_NO : SWAPPED_PERHAPS;
}

Text swapped_turn(const Swapped *column, Text date, char buffer[CELL_PRINT_MAX])
{
    if (date.length < DATE_BYTES || date.length > CELL_PRINT_MAX || date.bytes[MONTH_AT - 1] != '-')
        return date;
    /* The midnight of its number format was not in the text either. */
    static const char midnight[] = " 00:00:00";
    if (!column->has_clocks && date.length == DATE_BYTES + strlen(midnight) &&
        !memcmp(date.bytes + DATE_BYTES, midnight, strlen(midnight)))
        date.length = DATE_BYTES;
    memcpy(buffer, date.bytes, date.length);
    memcpy(buffer + MONTH_AT, date.bytes + DAY_AT, 2);
    memcpy(buffer + DAY_AT, date.bytes + MONTH_AT, 2);
    return (Text){buffer, date.length};
}
