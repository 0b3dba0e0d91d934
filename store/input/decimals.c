/* For short ones, one loop fetches the words, and another, vectorised, does the arithmetic. */
#include "store/input/decimals.h"

#include "store/base/vectorize.h"

static const uint64_t EACH_BYTE = 0x0101010101010101;

typedef struct {
    uint64_t words[RUN_ROWS];   /* the bytes after the sign */
    uint64_t lengths[RUN_ROWS]; /* twice their number, plus 1 if there is a sign */
    uint64_t forms[RUN_ROWS];
} Words;

static inline void fetch(Words *restrict words, size_t index, Text text)
{

    size_t negative = text.bytes[0] == '-'; /* an empty field starts with what ends it */
    words->words[index] = load_word(text.bytes + negative);
    words->lengths[index] = 2 * text.length - negative;
}

/* 1 in each byte of @word that is no digit's value, and perhaps in those after such a byte. */
static inline uint64_t other_bytes(uint64_t word)
{
    return ((word + 0x76 * EACH_BYTE) | word) >> 7 & EACH_BYTE;
}

static inline uint64_t sum_bytes(uint64_t bytes)
{
    bytes += bytes >> 32;
    bytes += bytes >> 16;
    return (bytes + (bytes >> 8)) & 0xFF;
}

/* @word has a digit's value in each byte, the most significant in the lowest. */
static inline uint64_t join_digits(uint64_t word)
{
    word = ((word << 3) + (word << 1) + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = ((word << 6) + (word << 5) + (word << 2) + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (uint64_t)(uint32_t)word * 10000 + (word >> 32);
}

VECTORIZED static void convert(Words *restrict words, size_t count, char mark,
                               int64_t *restrict values)
{
    const uint64_t marks = (uint8_t)(mark ^ '0') * EACH_BYTE;
    for (size_t i = 0; i < count; i++) {
        uint64_t length = words->lengths[i] >> 1, negative = words->lengths[i] & 1;
        uint64_t start = words->words[i] ^ '0' * EACH_BYTE;
        uint64_t word = start << ((64 - 8 * length) & 63);
        uint64_t other = other_bytes(word);
        /* Masks of the mark's byte and of those around it. */
        uint64_t at = (other << 8) - other, after = -(other << 8);
        uint64_t before = other ? other - 1 : 0;
        uint64_t decimals = sum_bytes(after & EACH_BYTE);
        uint64_t whole = length - decimals - (other ? 1 : 0);
        uint64_t digits = join_digits((word & ~(before | at)) | (word & before) << 8);

        uint64_t wrong = (length - 1) >> 3 | (other & before) | ((word ^ marks) & at) | other >> 56;
        wrong |= (whole - 1) >> 63;
        wrong |= start & 0xFF ? 0 : whole - 1;
        wrong |= digits ? 0 : negative;
        values[i] = wrong ? 0 : (int64_t)((digits ^ -negative) + negative);
        words->forms[i] = wrong ? FORM_EMPTY : FORM_INTEGER + decimals;
    }
}

VECTORIZED static bool narrow_forms(const Words *restrict words, size_t count,
                                    uint8_t *restrict forms)
{
    for (size_t i = 0; i < count; i++)
        forms[i] = words->forms[i];
    return !memchr(forms, FORM_EMPTY, count);
}

bool decimals_read_short(const Fields *fields, const Row *rows, size_t count, size_t field,
                         char mark, int64_t *values, uint8_t *forms)
{
    const Fields local = *fields;
    Words words;
    for (size_t i = 0; i < count; i++) {
        Text text = fields_get_raw(&local, &rows[i], field);
        fetch(&words, i,
              G_LIKELY(text.bytes[0] > '"') ? text : fields_get(&local, &rows[i], field));
    }
    convert(&words, count, mark, values);
    return narrow_forms(&words, count, forms);
}

/* Appends @count bytes, at most eight, to @value. Any that is no digit shows in @wrong. */
static inline void append_digits(const char *at, size_t count, uint64_t *value, uint64_t *wrong)
{
    size_t half = 32 - 4 * count; /* one shift could not clear the whole word */
    uint64_t word = (load_word(at) ^ '0' * EACH_BYTE) << half << half;
    *wrong |= other_bytes(word);
    *value = *value * POWERS_OF_TEN[count] + join_digits(word);
}

/* The number of digits varies from cell to cell, so no branch depends on it. */
VECTORIZED bool decimal_read_long(Text text, char mark, Cell *number)
{
    bool negative = text.bytes[0] == '-';
    const char *first = text.bytes + negative;
    size_t length = text.length - negative;
    uint64_t other = other_bytes(load_word(first) ^ '0' * EACH_BYTE);
    size_t leading = other ? __builtin_ctzll(other) / 8 : 8;
    bool zero = *first == '0';
    if (leading == 8 || leading >= length || first[leading] != mark) {
        *number = cell_parse(text.bytes, text.length);
        return number->form == FORM_INTEGER || (mark == '.' && form_is_decimal(number->form));
    }

    size_t decimals = length - leading - 1, left = decimals;
    uint64_t digits = 0, wrong = leading - zero + decimals > DIGITS_MAX + 1;
    append_digits(first, leading, &digits, &wrong);
    for (size_t at = leading + 1; at < leading + 1 + 3 * 8; at += 8) {
        size_t count = MIN(left, 8);
        append_digits(first + at, count, &digits, &wrong);
        left -= count;
    }
    *number =
        (Cell){.digits = (int64_t)(negative ? -digits : digits), .form = FORM_INTEGER + decimals};
    return !wrong && leading && decimals && !(zero && leading > 1) &&
           digits < (uint64_t)POWERS_OF_TEN[DIGITS_MAX] && (digits || !negative);
}
