#include "store/base/heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WARM_BYTES = 3 << 20,
    STRETCH_BYTES = 15 << 20, /* below the size that gets a mapping of its own */
    STRETCHES = 4,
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

/* The advice outlasts the blocks, which are never touched. */
static void heap_prefer_huge_pages(void)
{
    char *stretches[STRETCHES];
    for (size_t i = 0; i < STRETCHES; i++) {
        stretches[i] = g_malloc(STRETCH_BYTES);
        size_t skew = (uintptr_t)stretches[i] % getpagesize();
        madvise(stretches[i] - skew, STRETCH_BYTES + skew, MADV_HUGEPAGE);
    }
    for (size_t i = 0; i < STRETCHES; i++)
        g_free(stretches[i]);
}

void heap_warm(void)
{
    heap_prefer_huge_pages();
    g_autofree char *bytes = g_malloc(WARM_BYTES);
    explicit_bzero(bytes, WARM_BYTES);
}
