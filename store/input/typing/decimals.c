/* One loop fetches the words, and another, vectorised, does the arithmetic. */
#include "store/input/typing/decimals.h"

#include "store/base/vectorize.h"

static const uint64_t EACH_BYTE = 0x0101010101010101;

enum {
    HEAD_BYTES = 8,
    TAIL_BYTES = 16,
    EIGHT_DIGITS = 100000000,
};

/* After its sign, a cell has a head, which holds any mark, and perhaps a tail of more digits. */
typedef struct {
    uint64_t heads[RUN_ROWS];
    uint64_t lengths[RUN_ROWS]; /* twice the number of bytes, plus 1 if there is a sign */
    uint64_t forms[RUN_ROWS];
    const char *starts[RUN_ROWS];
    uint64_t highs[RUN_ROWS], lows[RUN_ROWS]; /* of the tail, as join_digits() takes them */
    uint64_t scales[RUN_ROWS];                /* 10 to the tail's length */
} Words;

static inline void fetch_head(Words *restrict words, size_t index, Text text)
{
    size_t negative = text.bytes[0] == '-'; /* an empty field starts with what ends it */
    words->starts[index] = text.bytes + negative;
    words->heads[index] = load_word(text.bytes + negative);
    words->lengths[index] = 2 * text.length - negative;
}

VECTORIZED static bool has_tails(const Words *words, size_t count)
{
    uint64_t room = 0; /* turns negative */
    for (size_t i = 0; i < count; i++)
        room |= HEAD_BYTES - (words->lengths[i] >> 1);
    return room >> 63;
}

/* The values of @count digits, at most eight, after as many zeros as fill the word. */
static inline uint64_t load_digits(const char *at, size_t count)
{
    size_t half = 32 - 4 * count; /* one shift could not clear the whole word */
    return (load_word(at) ^ '0' * EACH_BYTE) << half << half;
}

VECTORIZED static void fetch_tails(Words *restrict words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t length = MIN(words->lengths[i] >> 1, HEAD_BYTES + TAIL_BYTES);
        size_t tail = length - MIN(length, HEAD_BYTES), low = MIN(tail, 8), high = tail - low;
        words->highs[i] = load_digits(words->starts[i] + HEAD_BYTES, high);
        words->lows[i] = load_digits(words->starts[i] + HEAD_BYTES + high, low);
        words->scales[i] = POWERS_OF_TEN[tail];
    }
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

G_ALWAYS_INLINE static inline void convert(Words *restrict words, size_t count, char mark,
                                           bool with_tails, int64_t *restrict values)
{
    const uint64_t marks = (uint8_t)(mark ^ '0') * EACH_BYTE;
    for (size_t i = 0; i < count; i++) {
        uint64_t length = words->lengths[i] >> 1, negative = words->lengths[i] & 1;
        uint64_t head = with_tails && length > HEAD_BYTES ? HEAD_BYTES : length;
        uint64_t start = words->heads[i] ^ '0' * EACH_BYTE;
        uint64_t word = start << ((64 - 8 * head) & 63);
        uint64_t other = other_bytes(word);
        /* Masks of the mark's byte and of those around it. */
        uint64_t at = (other << 8) - other, after = -(other << 8);
        uint64_t before = other ? other - 1 : 0;
        uint64_t decimals = sum_bytes(after & EACH_BYTE) + (other ? length - head : 0);
        uint64_t whole = length - decimals - (other ? 1 : 0);
        uint64_t digits = join_digits((word & ~(before | at)) | (word & before) << 8);

        uint64_t wrong = (head - 1) >> 3 | (other & before) | ((word ^ marks) & at);
        if (with_tails) {
            uint64_t high = words->highs[i], low = words->lows[i];
            digits =
                digits * words->scales[i] + join_digits(high) * EIGHT_DIGITS + join_digits(low);
            /* One digit too many cannot yet overflow. */
            uint64_t counted = decimals + (start & 0xFF ? whole : 0);
            wrong |= other_bytes(high) | other_bytes(low) | (DIGITS_MAX + 1 - counted) >> 63;
            wrong |= (digits | (POWERS_OF_TEN[DIGITS_MAX] - 1 - digits)) >> 63;
        }
        wrong |= decimals ? 0 : other;
        wrong |= (whole - 1) >> 63;
        wrong |= start & 0xFF ? 0 : whole - 1;
        wrong |= digits ? 0 : negative;
        values[i] = wrong ? 0 : (int64_t)((digits ^ -negative) + negative);
        words->forms[i] = wrong ? FORM_EMPTY : FORM_INTEGER + decimals;
    }
}

VECTORIZED static void convert_short(Words *restrict words, size_t count, char mark,
                                     int64_t *restrict values)
{
    convert(words, count, mark, false, values);
}

VECTORIZED static void convert_long(Words *restrict words, size_t count, char mark,
                                    int64_t *restrict values)
{
    convert(words, count, mark, true, values);
}

VECTORIZED static bool narrow_forms(const Words *restrict words, size_t count,
                                    uint8_t *restrict forms)
{
    for (size_t i = 0; i < count; i++)
        forms[i] = words->forms[i];
    return !memchr(forms, FORM_EMPTY, count);
}

bool decimals_read(const Fields *fields, const Row *rows, size_t count, size_t field, char mark,
                   int64_t *values, uint8_t *forms)
{
    const Fields local = *fields;
    Words words;
    for (size_t i = 0; i < count; i++) {
        Text text = fields_get_raw(&local, &rows[i], field);
        fetch_head(&words, i,
                   G_LIKELY(text.bytes[0] > '"') ? text : fields_get(&local, &rows[i], field));
    }
    if (has_tails(&words, count)) {
        fetch_tails(&words, count);
        convert_long(&words, count, mark, values);
    } else {
        convert_short(&words, count, mark, values);
    }
    return narrow_forms(&words, count, forms);
}
