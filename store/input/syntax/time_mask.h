/*
 * The shape of the last time that was parsed. The next one nearly always differs only in its
 * digits, and is then read by position, whatever its spelling.
 */
#pragma once

#include "store/input/split/scan.h"
#include "store/input/syntax/time_pattern.h"

enum {
    MASK_BYTES = 48
};

/* Each byte may be from its `low` up to `span` more. Starts zeroed, fitting nothing. */
typedef struct {
    size_t length;
    uint8_t low[MASK_BYTES], span[MASK_BYTES];
} TimeMask;

/* Lets the digits of the components from @first on vary. MASK_BYTES of @text must be readable. */
static inline void mask_make(TimeMask *mask, Text text, const Written *written, TimeComponent first)
{
    mask->length = text.length <= MASK_BYTES ? text.length : 0;
    memcpy(mask->low, text.bytes, MASK_BYTES);
    memset(mask->span, UINT8_MAX, MASK_BYTES);
    memset(mask->span, 0, mask->length);
    for (TimeComponent component = first; component < COMPONENT_COUNT && mask->length;
         component++) {
        size_t at = written->digits[component].at;
        for (size_t end = at + written->digits[component].width; at < end; at++) {
            mask->low[at] = '0';
            mask->span[at] = 9;
        }
    }
}

/* @text is not empty, and MASK_BYTES of it must be readable. */
static inline bool mask_fits(const TimeMask *mask, Text text)
{
    typedef uint8_t Bytes __attribute__((vector_size(sizeof(Lanes))));
    Lanes misfits = {0};
    for (size_t at = 0; at < MASK_BYTES; at += sizeof(Lanes))
        misfits |= (Bytes)load_lanes(text.bytes + at) - (Bytes)load_lanes(mask->low + at) >
                   (Bytes)load_lanes(mask->span + at);
    return text.length == mask->length && !lane_bits(misfits);
}

/* @text fits a mask that was cut from @written. */
static inline int mask_component(const char *text, const Written *written, TimeComponent component)
{
    const char *digits = text + written->digits[component].at;
    unsigned width = written->digits[component].width;
    if (G_LIKELY(width == 2 && component != COMPONENT_FRACTION))
        return digits[0] * 10 + digits[1] - '0' * 11;
    if (!width)
        return written->values[component];
    int value = 0;
    for (unsigned i = 0; i < width; i++)
        value = value * 10 + (digits[i] - '0');
    return component == COMPONENT_FRACTION ? value * (int)POWERS_OF_TEN[9 - width] : value;
}
