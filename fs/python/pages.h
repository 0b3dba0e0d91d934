/* Large arrays in huge pages. Faulting in small ones costs more than filling them. */
#pragma once

#include <stddef.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

/* Zeroed. What is never touched takes no memory. NULL if there is none. */
void *pages_new(size_t bytes);
void pages_free(void *pages);
