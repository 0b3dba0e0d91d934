/* The least and the greatest of many 64-bit words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t least, greatest;
} Extent;

/* Sorts like the number, which a negative double's bits do not. It is its own inverse. */
static inline int64_t word_rank(int64_t word, bool is_double)
{
    return is_double ? word ^ ((word >> 63) & INT64_MAX) : word;
}

/* Of the ranks of @words. Without any, the least is above the greatest. */
Extent words_extent(const int64_t *words, size_t count, bool are_doubles);
