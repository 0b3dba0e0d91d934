/*
 * Looks at delimited text in strips of 64 bytes, with a bit for each. The cutter and the splitter
 * share this, so they agree on which bytes are quoted.
 */
#pragma once

#include "store/input/split/dialect.h"
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    STRIP_BYTES = 64
};

typedef signed char Lanes __attribute__((vector_size(16)));

/* Eight bytes, with the first in the lowest bits. */
static inline uint64_t load_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

static inline Lanes load_lanes(const void *bytes)
{
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* A bit for each lane of a comparison's result. */
static inline uint64_t lane_bits(Lanes lanes)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#else
    const uint64_t tops = 0x8080808080808080, gather = 0x0002040810204081;
    const char *bytes = (const char *)&lanes;
    return (load_word(bytes) & tops) * gather >> 56 |
           (load_word(bytes + 8) & tops) * gather >> 56 << 8;
#endif
}

/* The bytes of the strip that are @a or @b. */
static inline uint64_t strip_find(const char *strip, signed char a, signed char b)
{
    uint64_t found = 0;
    for (int i = 0; i < STRIP_BYTES; i += sizeof(Lanes)) {
        Lanes lanes = load_lanes(strip + i);
        found |= lane_bits((lanes == a) | (lanes == b)) << i;
    }
    return found;
}

/* Those that are below @limit, as are all outside ASCII. */
static inline uint64_t strip_find_below(const char *strip, signed char limit)
{
    uint64_t found = 0;
    for (int i = 0; i < STRIP_BYTES; i += sizeof(Lanes))
        found |= lane_bits(load_lanes(strip + i) < limit) << i;
    return found;
}

/* Each bit becomes the parity of the bits up to it. */
static inline uint64_t running_parity(uint64_t bits)
{
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Starts with only `text` and `separator` set. */
typedef struct {
    const char *text; /* starts a row */
    char separator;
    uint64_t inside;   /* all ones while a quote is open */
    size_t closed_end; /* just after the last strip's final byte, if that closed a quote */
} QuoteScan;

/* Whether only spaces lie between the start of a field and the quote at @at. */
static inline bool quote_starts_field(const QuoteScan *scan, size_t at)
{
    for (; at > 0; at--) {
        char before = scan->text[at - 1];
        if (before == scan->separator || before == '\n' || before == '\r')
            return true;
        if (before != ' ' && before != '\t')
            return false;
    }
    return true;
}

/*
 * The quoted bytes of the strip at @at, each opening quote included. @breaks are its separators
 * and line ends. A quote within an unquoted field, as in 5" pipe, is taken out of @quotes.
 */
static inline uint64_t quoted_bytes(QuoteScan *scan, size_t at, uint64_t *quotes, uint64_t breaks)
{
    uint64_t accepted = at > 0 && scan->closed_end == at;
    for (;;) {
        uint64_t inside = running_parity(*quotes) ^ scan->inside;
        uint64_t doubtful = *quotes & inside & ~((breaks | *quotes) << 1 | accepted);
        while (doubtful && quote_starts_field(scan, at + __builtin_ctzll(doubtful)))
            doubtful &= doubtful - 1;
        if (!doubtful) {
            scan->inside = -(inside >> 63);
            scan->closed_end = (*quotes & ~inside) >> 63 ? at + STRIP_BYTES : 0;
            return inside;
        }
        *quotes ^= doubtful & -doubtful;
    }
}
