#include "store/table/cell_print.h"

#include "store/base/vectorize.h"
#include "store/table/interleave.h"

enum {
    SHORT_MAX = 8,
    TOO_LARGE = 100000000
};

/* Steps that each keep to one width of number compile to far better code than a single loop. */
VECTORIZED static void values_narrow(const int64_t *restrict values, size_t rows,
                                     int32_t *restrict narrow)
{
    for (size_t row = 0; row < rows; row++) {
        int64_t value = values[row] < TOO_LARGE ? values[row] : TOO_LARGE;
        narrow[row] = (int32_t)(value > -TOO_LARGE ? value : -TOO_LARGE);
    }
}

VECTORIZED static void lengths_find(const int32_t *restrict values, const uint8_t *restrict forms,
                                    size_t rows, uint8_t *restrict lengths)
{
    for (size_t row = 0; row < rows; row++) {
        int32_t value = abs(values[row]), form = forms[row];
        int32_t digits = (form != FORM_EMPTY) + (value >= 10) + (value >= 100) + (value >= 1000) +
                         (value >= 10000) + (value >= 100000) + (value >= 1000000) +
                         (value >= 10000000) + (value >= TOO_LARGE);
        int32_t length = MAX(digits, form) + (form > FORM_INTEGER) + (values[row] < 0);
        lengths[row] = length > SHORT_MAX ? NOT_SHORT : length;
    }
}

VECTORIZED static void words_spread(const int32_t *restrict values, size_t rows,
                                    uint64_t *restrict words)
{
    for (size_t row = 0; row < rows; row++)
        words[row] = digits_spread(abs(values[row]));
}

/* Puts the point and the sign among the eight digits, and shifts the leading zeros out. */
VECTORIZED static void words_finish(const int64_t *restrict values, const uint8_t *restrict forms,
                                    const uint8_t *restrict lengths, size_t rows,
                                    uint64_t *restrict words)
{
    for (size_t row = 0; row < rows; row++) {
        uint64_t digits = words[row] | ASCII_ZEROS, form = forms[row], length = lengths[row];
        uint64_t point = (64 - 8 * form) & 63;
        uint64_t whole = digits << ((56 - point) & 63) >> ((56 - point) & 63) >> 8;
        uint64_t pointed = whole | ((digits >> point & ~0xffULL) | '.') << point;
        uint64_t word = (form > FORM_INTEGER ? pointed : digits) >> ((64 - 8 * length) & 63);
        words[row] = htole64(word ^ (values[row] < 0 ? '0' ^ '-' : 0));
    }
}

void vector_print_short(const Vector *vector, size_t first, size_t rows, uint8_t *lengths,
                        uint64_t *words)
{
    int32_t narrow[PRINT_SHORT_ROWS];
    values_narrow(vector->values + first, rows, narrow);
    lengths_find(narrow, vector->forms + first, rows, lengths);
    if (lengths[0] == NOT_SHORT && memcmp(lengths, lengths + 1, rows - 1) == 0)
        return;
    words_spread(narrow, rows, words);
    words_finish(vector->values + first, vector->forms + first, lengths, rows, words);
}

void vector_pad_digits(const Vector *vector, size_t first, size_t rows,
                       char (*padded)[PADDED_DIGITS])
{
    if (!rows)
        return;
    int32_t eights[3][PRINT_SHORT_ROWS];
    for (size_t row = 0; row < rows; row++) {
        uint64_t value = magnitude(vector->values[first + row]), upper = value / TEN_TO_THE_8;
        eights[0][row] = (int32_t)(upper / TEN_TO_THE_8);
        eights[1][row] = (int32_t)(upper % TEN_TO_THE_8);
        eights[2][row] = (int32_t)(value % TEN_TO_THE_8);
    }
    uint64_t words[3][PRINT_SHORT_ROWS];
    for (size_t i = 0; i < 3; i++)
        words_spread(eights[i], rows, words[i]);
    for (size_t row = 0; row < rows; row++) {
        digits_store(padded[row], 0);
        for (size_t i = 0; i < 3; i++)
            digits_store(padded[row] + 8 + 8 * i, words[i][row]);
    }
}

bool vector_is_plain(const Vector *vector, size_t rows)
{
    enum {
        WORTHWHILE_BYTES_PER_ROW = 64
    };
    return vector->text_bytes <= rows * WORTHWHILE_BYTES_PER_ROW &&
           !text_has_delimiter(vector->text, vector->text_bytes);
}

VECTORIZED static uint32_t lengths_sum(const uint8_t *lengths, size_t rows)
{
    uint32_t sum = 0;
    for (size_t row = 0; row < rows; row++)
        sum += lengths[row];
    return sum;
}

/* How many of three powers of ten, from @power on, are at most @value. */
static inline int64_t powers_reached(int64_t value, int64_t power)
{
    return (int64_t)(value >= power) + (int64_t)(value >= power * 10) +
           (int64_t)(value >= power * 100);
}

VECTORIZED static void digits_count(const int64_t *restrict values, size_t rows,
                                    int64_t *restrict counts)
{
    for (size_t row = 0; row < rows; row++) {
        int64_t value = (int64_t)magnitude(values[row]);
        counts[row] = 1 + powers_reached(value, 10) + powers_reached(value, 10000) +
                      powers_reached(value, 10000000) + powers_reached(value, 10000000000) +
                      powers_reached(value, 10000000000000) +
                      powers_reached(value, 10000000000000000);
    }
}

/* Of the decimals alone, whatever their size. */
VECTORIZED static int64_t decimals_bytes(const int64_t *restrict values,
                                         const uint8_t *restrict forms, size_t rows)
{
    int64_t counts[PRINT_SHORT_ROWS], bytes = 0;
    digits_count(values, rows, counts);
    for (size_t row = 0; row < rows; row++) {
        int64_t form = forms[row], is_decimal = -(int64_t)(form % FORM_TEXT != 0);
        bytes += (MAX(counts[row], form) + (form > FORM_INTEGER) + (values[row] < 0)) & is_decimal;
    }
    return bytes;
}

static int64_t texts_bytes(const Vector *vector, size_t first, size_t end)
{
    bool plain = vector_is_plain(vector, end - first);
    if (plain && !memchr(vector->text, ' ', vector->text_bytes) &&
        !memchr(vector->text, '\t', vector->text_bytes))
        return (int64_t)vector_text_cells_bytes(vector, first, end);
    int64_t bytes = 0;
    for (size_t row = first; row < end; row++) {
        if (vector->forms[row] != FORM_TEXT) {
            const uint8_t *next = memchr(vector->forms + row, FORM_TEXT, end - row);
            if (!next)
                break;
            row = next - vector->forms;
        }
        Cell cell = vector_get(vector, row);
        bytes += plain ? cell.length + 2 * text_has_outer_space(cell.text, cell.length)
                       : (int64_t)cell_csv_bytes(cell);
    }
    return bytes;
}

VECTORIZED static bool forms_have_decimal(const uint8_t *forms, size_t rows)
{
    uint8_t bits = 0;
    for (size_t row = 0; row < rows; row++)
        bits |= forms[row];
    return bits & (FORM_TEXT - 1);
}

static int64_t vector_bytes(const Vector *vector, size_t first, size_t end)
{
    int64_t bytes = vector->text_bytes ? texts_bytes(vector, first, end) : 0;
    if (vector->text_bytes && !forms_have_decimal(vector->forms + first, end - first))
        return bytes;
    for (bool all_short = !vector->text_bytes; first < end && all_short;) {
        size_t rows = MIN(end - first, PRINT_SHORT_ROWS);
        uint8_t lengths[PRINT_SHORT_ROWS];
        int32_t narrow[PRINT_SHORT_ROWS];
        values_narrow(vector->values + first, rows, narrow);
        lengths_find(narrow, vector->forms + first, rows, lengths);
        all_short = !memchr(lengths, NOT_SHORT, rows);
        bytes += all_short ? lengths_sum(lengths, rows) : 0;
        first += all_short ? rows : 0;
    }
    for (; first < end; first += PRINT_SHORT_ROWS)
        bytes += decimals_bytes(vector->values + first, vector->forms + first,
                                MIN(end - first, PRINT_SHORT_ROWS));
    return bytes;
}

int64_t block_cell_bytes(const Block *block, size_t first, size_t rows)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < block->count; i++)
        bytes += vector_bytes(&block->columns[i], first, first + rows);
    return bytes;
}
