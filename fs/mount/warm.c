/* Does at the start what any first request would have to do. It reads no dataset. */
#include "fs/mount/warm.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/base/heap.h"
#include "store/base/workers.h"
#include "store/db/dataset.h"
#include "store/db/query.h"
#include "store/db/schemas.h"
#include "store/db/segment.h"

/* Spares a page fault for every part of the program and its libraries that is new to it. */
static int code_map(struct dl_phdr_info *object, G_GNUC_UNUSED size_t size,
                    G_GNUC_UNUSED void *data)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + part->p_vaddr, skew = start % getpagesize();
        if (part->p_type == PT_LOAD)
            madvise((void *)(start - skew), part->p_filesz + skew, MADV_POPULATE_READ);
    }
    return 0;
}

/* No record has the id 0, so these find nothing, but leave their statements prepared. */
static void queries_prepare(Store *store)
{
    dataset_free(dataset_find(store, "", NULL));
    dataset_free(dataset_load(store, 0, NULL));
    version_free(version_load(store, 0, 0, NULL));
    schema_unref(schema_load(store, 0, NULL));
    g_autoptr(GPtrArray) segments = segment_list(store, &(Version){0}, NULL);
    block_unref(layer_read(store, &(Layer){0}, NULL, NULL, NULL));
}

/* The transaction keeps this thread's connection from the other, which so opens its own. */
static void thread_warm(void *store)
{
    g_autoptr(Txn) txn = txn_begin_read(store, NULL);
    queries_prepare(store);
    heap_warm();
}

void warm_up(Store *store)
{
    g_autoptr(JobQueue) queue = job_queue_new(thread_warm, NULL);
    job_queue_push(queue, store);
    job_queue_push(queue, store);
    while (job_queue_pop(queue))
        continue;
    json_object_seed(0);
    dl_iterate_phdr(code_map, NULL);
}
