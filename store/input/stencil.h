/*
 * The shape of the last time that was parsed. The next one nearly always differs only in its
 * digits, and is then read by position, whatever its spelling.
 */
#pragma once

#include "store/input/pattern.h"
#include "store/input/scan.h"

enum {
    STENCIL_WORDS = 8
};

/* Starts zeroed, fitting nothing. */
typedef struct {
    size_t length;
    struct {
        uint64_t last;  /* the last text */
        uint64_t fixed; /* 0xFF for each byte that must stay as it is */
        uint64_t digit; /* 0x01 for each digit of a part */
        uint64_t date;  /* 0xFF for each digit of the date */
    } words[STENCIL_WORDS];
} Stencil;

/* Both need the rest of @text's last word to be readable. */
static inline void stencil_cut(Stencil *stencil, Text text, const Written *written)
{
    *stencil = (Stencil){.length = text.length <= 8 * STENCIL_WORDS ? text.length : 0};
    for (size_t at = 0; at < stencil->length; at += 8) {
        size_t left = stencil->length - at;
        stencil->words[at / 8].last = load_word(text.bytes + at);
        stencil->words[at / 8].fixed = left < 8 ? (1ULL << 8 * left) - 1 : UINT64_MAX;
    }
    for (TimePart part = 0; part < PART_COUNT && stencil->length; part++) {
        size_t at = written->digits[part].at;
        for (size_t end = at + written->digits[part].width; at < end; at++) {
            uint64_t byte = 1ULL << 8 * (at % 8);
            stencil->words[at / 8].fixed &= ~(byte * 0xFF);
            stencil->words[at / 8].digit |= byte;
            stencil->words[at / 8].date |= part <= PART_DAY ? byte * 0xFF : 0;
        }
    }
}

static inline void stencil_read_part(const char *text, Written *written, TimePart part)
{
    const char *digits = text + written->digits[part].at;
    unsigned width = written->digits[part].width;
    int value = 0;
    if (width == 2) {
        written->values[part] = digits[0] * 10 + digits[1] - '0' * 11;
    } else if (width) {
        for (unsigned i = 0; i < width; i++)
            value = value * 10 + (digits[i] - '0');
        written->values[part] =
            part == PART_FRACTION ? value * (int)POWERS_OF_TEN[9 - width] : value;
    }
}

/* If @text fits, puts its digits into @written, which is the last time's. Else cut it anew. */
static inline bool stencil_read(Stencil *stencil, Text text, Written *written, bool *new_date)
{
    if (text.length != stencil->length)
        return false;
    uint64_t misfit = 0, date_changes = 0;
    for (size_t i = 0; 8 * i < text.length; i++) {
        uint64_t word = load_word(text.bytes + 8 * i), digit = stencil->words[i].digit;
        uint64_t changes = word ^ stencil->words[i].last, values = word ^ digit * '0';
        values &= digit * 0xFF;
        misfit |=
            (changes & stencil->words[i].fixed) | ((values | (values + digit * 6)) & digit * 0xF0);
        date_changes |= changes & stencil->words[i].date;
        stencil->words[i].last = word;
    }
    if (misfit)
        return false;
    *new_date = date_changes;
    for (TimePart part = PART_YEAR; date_changes && part <= PART_DAY; part++)
        stencil_read_part(text.bytes, written, part);
    for (TimePart part = PART_HOUR; part < PART_COUNT; part++)
        stencil_read_part(text.bytes, written, part);
    return true;
}
