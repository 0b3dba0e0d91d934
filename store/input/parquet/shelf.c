#include "store/input/parquet/shelf.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/base/budget.h"
#include "store/base/file.h"

enum {
    /* Besides the budget, which a large input soon spends on the rows that it has read. */
    ALLOWANCE_BYTES = 48 << 20,
    ROOM_STEP_BYTES = 4 << 20,
};

struct Shelf {
    const char *directory;
    atomic_size_t taken;
    size_t room_budgeted, room_allowed; /* left free, of the budget and then of the allowance */
    pthread_mutex_t lock;
    int fd;      /* lock; -1 until it is needed */
    int64_t end; /* lock */
};

Shelf *shelf_new(const char *scratch_directory)
{
    Shelf *shelf = g_new(Shelf, 1);
    *shelf = (Shelf){scratch_directory, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
    return shelf;
}

void shelf_free(Shelf *shelf)
{
    if (shelf->fd >= 0)
        close(shelf->fd);
    budget_return(shelf->room_budgeted);
    g_free(shelf);
}

void shelf_leave_room(Shelf *shelf, size_t bytes)
{
    while (shelf->room_budgeted + shelf->room_allowed < bytes) {
        if (budget_take(ROOM_STEP_BYTES)) {
            shelf->room_budgeted += ROOM_STEP_BYTES;
        } else {
            shelf->room_allowed += ROOM_STEP_BYTES;
            atomic_fetch_add(&shelf->taken, ROOM_STEP_BYTES);
        }
    }
}

/* The bytes are written and not stored through the map, where a full disk would be a signal. */
static bool put_in_file(Shelf *shelf, const char *bytes, size_t size, Held *held, GError **error)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    pthread_mutex_lock(&shelf->lock);
    if (shelf->fd < 0)
        shelf->fd = file_open_scratch(shelf->directory, error);
    int fd = shelf->fd;
    int64_t offset = shelf->end;
    shelf->end += ((int64_t)size / page + 1) * page;
    pthread_mutex_unlock(&shelf->lock);
    if (fd < 0 || !file_write_at(fd, bytes, size, offset, error))
        return false;
    char *mapped = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, offset);
    if (mapped == MAP_FAILED)
        return fail_errno(error, "cannot map a scratch file");
    *held = (Held){mapped, size, HELD_IN_FILE, offset};
    return true;
}

bool shelf_put(Shelf *shelf, char *bytes, size_t size, Held *held, GError **error)
{
    if (atomic_fetch_add(&shelf->taken, size) + size <= ALLOWANCE_BYTES) {
        *held = (Held){bytes, size, .place = HELD_IN_ALLOWANCE};
        return true;
    }
    atomic_fetch_sub(&shelf->taken, size);
    if (budget_take(size)) {
        *held = (Held){bytes, size, .place = HELD_IN_BUDGET};
        return true;
    }
    g_autofree char *written = bytes;
    return put_in_file(shelf, written, size, held, error);
}

void shelf_drop(Shelf *shelf, Held *held)
{
    if (held->place == HELD_IN_FILE) {
        munmap(held->bytes, held->size);
        /* Where that is not supported, the room comes back when the file is closed. */
        (void)fallocate(shelf->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, held->offset,
                        (off_t)held->size);
    } else {
        g_free(held->bytes);
        if (held->place == HELD_IN_BUDGET)
            budget_return(held->size);
        else
            atomic_fetch_sub(&shelf->taken, held->size);
    }
    *held = (Held){0};
}

void held_rest(const Held *held)
{
    if (held->place == HELD_IN_FILE)
        madvise(held->bytes, held->size, MADV_DONTNEED);
}
