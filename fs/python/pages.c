#include "fs/python/pages.h"

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SPARE_BYTES_MAX = 512 << 20
};

/* Stands just before the array. */
typedef struct {
    void *start;
    size_t bytes; /* of the array, in whole huge pages; 0 if it is from the heap */
} PagesHeader;

static GQueue spares; /* of PagesHeader, the newest first */
static size_t spare_bytes;

static PagesHeader *header_map(size_t bytes)
{
    char *start = mmap(NULL, bytes + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    PagesHeader *header =
        (PagesHeader *)(start + HUGE_PAGE_BYTES - (uintptr_t)start % HUGE_PAGE_BYTES) - 1;
    madvise(header + 1, bytes, MADV_HUGEPAGE);
    *header = (PagesHeader){start, bytes};
    return header;
}

/* The smallest that will do, unless even that is twice too large. */
static PagesHeader *spare_take(size_t bytes)
{
    PagesHeader *best = NULL;
    for (const GList *link = spares.head; link; link = link->next) {
        PagesHeader *spare = link->data;
        if (spare->bytes >= bytes && spare->bytes < (best ? best->bytes : 2 * bytes))
            best = spare;
    }
    if (best && g_queue_remove(&spares, best))
        spare_bytes -= best->bytes;
    return best;
}

void *pages_new(size_t bytes)
{
    size_t whole_bytes = (bytes + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    PagesHeader *header = bytes < HUGE_PAGE_BYTES ? malloc(sizeof *header + bytes)
                                             : spare_take(whole_bytes) ?: header_map(whole_bytes);
    if (header && bytes < HUGE_PAGE_BYTES)
        *header = (PagesHeader){header, 0};
    return header ? header + 1 : NULL;
}

static void header_unmap(const PagesHeader *header)
{
    munmap(header->start, header->bytes + HUGE_PAGE_BYTES);
}

void pages_free(void *pages)
{
    PagesHeader *header = pages ? (PagesHeader *)pages - 1 : NULL;
    if (!header || !header->bytes) {
        free(header);
        return;
    }
    if (header->bytes > SPARE_BYTES_MAX || madvise(pages, header->bytes, MADV_FREE) != 0) {
        header_unmap(header);
        return;
    }
    g_queue_push_head(&spares, header);
    for (spare_bytes += header->bytes; spare_bytes > SPARE_BYTES_MAX; header_unmap(header)) {
        header = g_queue_pop_tail(&spares);
        spare_bytes -= header->bytes;
    }
}
