#include "store/base/heap.h"

#include <malloc.h>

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
