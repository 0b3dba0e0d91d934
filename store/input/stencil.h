/*
 * The shape of the last time that was parsed. The next one nearly always differs only in its
 * digits, and is then read by position, whatever its spelling.
 */
#pragma once

#include "store/input/pattern.h"
#include "store/input/scan.h"

enum {
    STENCIL_BYTES = 48
};

/* Each byte may be from its `low` up to `span` more. Starts zeroed, fitting nothing. */
typedef struct {
    size_t length;
    uint8_t low[STENCIL_BYTES], span[STENCIL_BYTES];
} Stencil;

/* Lets the digits of the parts from @first on vary. STENCIL_BYTES of @text must be readable. */
static inline void stencil_cut(Stencil *stencil, Text text, const Written *written, TimePart first)
{
    stencil->length = text.length <= STENCIL_BYTES ? text.length : 0;
    memcpy(stencil->low, text.bytes, STENCIL_BYTES);
    memset(stencil->span, UINT8_MAX, STENCIL_BYTES);
    memset(stencil->span, 0, stencil->length);
    for (TimePart part = first; part < PART_COUNT && stencil->length; part++) {
        size_t at = written->digits[part].at;
        for (size_t end = at + written->digits[part].width; at < end; at++) {
            stencil->low[at] = '0';
            stencil->span[at] = 9;
        }
    }
}

/* @text is not empty, and STENCIL_BYTES of it must be readable. */
static inline bool stencil_fits(const Stencil *stencil, Text text)
{
    typedef uint8_t Bytes __attribute__((vector_size(sizeof(Lanes))));
    Lanes misfits = {0};
    for (size_t at = 0; at < STENCIL_BYTES; at += sizeof(Lanes))
        misfits |= (Bytes)load_lanes(text.bytes + at) - (Bytes)load_lanes(stencil->low + at) >
                   (Bytes)load_lanes(stencil->span + at);
    return text.length == stencil->length && !lane_bits(misfits);
}

/* @text fits a stencil that was cut from @written. */
static inline int stencil_part(const char *text, const Written *written, TimePart part)
{
    const char *digits = text + written->digits[part].at;
    unsigned width = written->digits[part].width;
    if (G_LIKELY(width == 2 && part != PART_FRACTION))
        return digits[0] * 10 + digits[1] - '0' * 11;
    if (!width)
        return written->values[part];
    int value = 0;
    for (unsigned i = 0; i < width; i++)
        value = value * 10 + (digits[i] - '0');
    return part == PART_FRACTION ? value * (int)POWERS_OF_TEN[9 - width] : value;
}
