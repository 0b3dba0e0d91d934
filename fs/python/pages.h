/*
 * Large arrays in huge pages. Getting fresh memory from the kernel costs as much as decoding into
 * it, so a few freed arrays are kept for the next. The kernel may take their pages whenever it is
 * short of memory. The GIL guards all of this.
 */
#pragma once

#include <stddef.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* Not zeroed. What is never touched takes no memory. NULL if there is none. */
void *pages_new(size_t bytes);
void pages_free(void *pages);
