#include "store/base/heap.h"

#include <glib.h>
#include <malloc.h>
#include <string.h>

enum {
    WARM_BYTES = 3 << 20
};

/*
 * Blocks of a megabyte or so come and go all the time. By default glibc hands each back to the
 * kernel, and grows a thread's heap a page at a time. Few heaps keep the memory that they hold low.
 */
void heap_tune(void)
{
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TOP_PAD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

void heap_warm(void)
{
    g_autofree char *bytes = g_malloc(WARM_BYTES);
    explicit_bzero(bytes, WARM_BYTES);
}
