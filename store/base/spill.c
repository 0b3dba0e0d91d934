#include "store/base/spill.h"

#include <pthread.h>
#include <unistd.h>

#include "store/base/budget.h"
#include "store/base/file.h"

/* One spill leaves the rest of the budget to sorting, and to other work. */
enum {
    SPILL_MEMORY_BYTES = 32 << 20
};

struct Spill {
    char *directory;
    pthread_mutex_t lock; /* guards all below */
    GPtrArray *held;
    size_t held_bytes;
    int fd;
    int64_t file_bytes;
};

Spill *spill_new(const char *directory)
{
    Spill *spill = g_new0(Spill, 1);
    spill->directory = g_strdup(directory);
    pthread_mutex_init(&spill->lock, NULL);
    spill->held = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    spill->fd = -1;
    return spill;
}

void spill_free(Spill *spill)
{
    if (!spill)
        return;
    if (spill->fd >= 0)
        close(spill->fd);
    g_ptr_array_unref(spill->held);
    budget_return(spill->held_bytes);
    pthread_mutex_destroy(&spill->lock);
    g_free(spill->directory);
    g_free(spill);
}

static bool spill_place(Spill *spill, GBytes *bytes, Spilled *spilled, GError **error)
{
    size_t size = g_bytes_get_size(bytes);
    if (spill->held_bytes + size <= SPILL_MEMORY_BYTES && budget_take(size)) {
        g_ptr_array_add(spill->held, g_bytes_ref(bytes));
        spill->held_bytes += size;
        *spilled = (Spilled){.memory = bytes, .size = size};
        return true;
    }
    if (spill->fd < 0)
        spill->fd = file_open_scratch(spill->directory, error);
    *spilled = (Spilled){.offset = spill->file_bytes, .size = size};
    spill->file_bytes += (int64_t)size;
    return spill->fd >= 0;
}

bool spill_put(Spill *spill, GBytes *bytes, Spilled *spilled, GError **error)
{
    pthread_mutex_lock(&spill->lock);
    bool placed = spill_place(spill, bytes, spilled, error);
    pthread_mutex_unlock(&spill->lock);
    if (!placed || spilled->memory)
        return placed;
    return file_write_at(spill->fd, g_bytes_get_data(bytes, NULL), spilled->size, spilled->offset,
                         error);
}

GBytes *spill_get(Spill *spill, const Spilled *spilled, GError **error)
{
    if (spilled->memory)
        return g_bytes_ref(spilled->memory);
    g_autofree char *bytes = g_malloc(spilled->size);
    if (!file_read_at(spill->fd, bytes, spilled->size, spilled->offset, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), spilled->size);
}
