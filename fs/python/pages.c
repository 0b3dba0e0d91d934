#include "fs/python/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Stands just before the array. */
typedef struct {
    void *start;
    size_t mapped_bytes; /* 0 if it is from the heap */
} Header;

void *pages_new(size_t bytes)
{
    if (bytes < HUGE_PAGE_BYTES) {
        Header *header = calloc(1, sizeof *header + bytes);
        if (header)
            header->start = header;
        return header ? header + 1 : NULL;
    }
    size_t mapped_bytes = bytes + 2 * (size_t)HUGE_PAGE_BYTES;
    char *start = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    char *pages = start + HUGE_PAGE_BYTES - (uintptr_t)start % HUGE_PAGE_BYTES;
    madvise(pages, start + mapped_bytes - pages, MADV_HUGEPAGE);
    ((Header *)pages)[-1] = (Header){start, mapped_bytes};
    return pages;
}

void pages_free(void *pages)
{
    if (!pages)
        return;
    const Header header = ((Header *)pages)[-1];
    if (header.mapped_bytes)
        munmap(header.start, header.mapped_bytes);
    else
        free(header.start);
}
