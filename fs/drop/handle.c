/* Writing a dropped file, from open to release. One handle writes at a time. */
#include <fcntl.h>
#include <stdatomic.h>

#include "fs/drop/state.h"
#include "fs/drop/validation.h"
#include "store/base/blocking.h"
#include "store/base/file.h"
#include "store/base/limits.h"

enum {
    QUICK_BYTES = 64 * 1024,
    SECTOR_BYTES = 512,
    SHORT_WRITE_BYTES = 4096,
};

/* The last write that was refused, whose bytes end the file. */
typedef struct {
    size_t size;
    int repeats;  /* how often they came again, and may only have been retried */
    bool goes_on; /* the writer has shown that it does not retry */
} Refused;

struct DropHandle {
    Drop *drop;
    uid_t user;
    bool appends;
    atomic_bool has_changed; /* it made, truncated or wrote the file */
    Ticket ticket;
    uint64_t generation; /* the file's, when this handle last knew its content */
    Refused refused;
};

/* Locks the file, once the writers that closed it before are out of the way. */
static void lock_in_turn(Drop *drop)
{
    barrier_wait(&drop->drops->barrier, drop_dataset(drop));
    blocking_lock(&drop->lock);
}

/* The handle that is writing the file has nobody to wait for. */
static void lock_to_write(DropHandle *handle)
{
    Drop *drop = handle->drop;
    pthread_mutex_lock(&drop->drops->lock);
    bool is_writer = drop->writer == handle;
    pthread_mutex_unlock(&drop->drops->lock);
    if (is_writer)
        blocking_lock(&drop->lock);
    else
        lock_in_turn(drop);
}

/* Whether the file's present content is this handle's doing. */
static bool owns_content(const DropHandle *handle)
{
    const Drop *drop = handle->drop;
    return handle->has_changed && handle->generation == drop->generation &&
           drop->state != DROP_REJECTED;
}

static bool check_alone(const Drop *drop, const DropHandle *handle, GError **error)
{
    if (drop->state == DROP_REJECTED || (drop->writer && drop->writer != handle))
        return fail(error, ERROR_BUSY, "another program is writing %s", drop->name);
    return true;
}

static void take_content(DropHandle *handle, DropHandle *writer)
{
    handle->has_changed = true;
    handle->generation = drop_take_over(handle->drop, writer, handle->user);
}

/* Makes @handle the writer, unless its bytes would land among those of another. */
static bool claim(DropHandle *handle, GError **error)
{
    Drop *drop = handle->drop;
    if (drop->writer == handle)
        return true;
    if (!check_alone(drop, handle, error))
        return false;
    if (drop->size && !handle->appends && handle->generation != drop->generation)
        return fail(error, ERROR_BUSY, "another program has written %s meanwhile", drop->name);
    take_content(handle, handle);
    return true;
}

/* Notes that the bytes from @offset on are about to change. */
static bool begin_change(Drop *drop, int64_t offset, GError **error)
{
    if (offset > LIMIT_DROP_BYTES)
        return fail(error, ERROR_FULL, "%s is larger than the limit of %d GiB", drop->name,
                    (int)(LIMIT_DROP_BYTES >> 30));
    return drop_begin_change(drop, offset, error);
}

static bool resize(Drop *drop, int64_t size, GError **error)
{
    if (drop->size > QUICK_BYTES)
        about_to_block();
    return begin_change(drop, size, error) &&
           (size == drop->size || spool_resize(&drop->spool, size, error));
}

static bool truncate_locked(DropHandle *handle, int64_t size, GError **error)
{
    Drop *drop = handle->drop;
    if (size && size == drop->size)
        return true;
    if (!(size ? claim(handle, error) : check_alone(drop, handle, error)) ||
        !resize(drop, size, error))
        return false;
    if (size == 0) {
        take_content(handle, drop->writer);
        drop_emptied(drop);
    }
    drop_set_size(drop, size);
    return true;
}

DropHandle *drop_open_locked(Drop *drop, int flags, uid_t user, GError **error)
{
    bool writes = (flags & O_ACCMODE) != O_RDONLY;
    if ((writes && !check_alone(drop, NULL, error)) || !spool_open(&drop->spool, error))
        return NULL;
    g_autofree DropHandle *handle = g_new(DropHandle, 1);
    *handle = (DropHandle){
        .drop = drop, .user = user, .appends = flags & O_APPEND, .generation = drop->generation};
    if (writes && (flags & O_TRUNC) && !truncate_locked(handle, 0, error))
        return NULL;
    drop->handles++;
    drop_ref(drop);
    return g_steal_pointer(&handle);
}

DropHandle *drop_open(Drop *drop, int flags, uid_t user, GError **error)
{
    lock_in_turn(drop);
    DropHandle *handle = drop_open_locked(drop, flags, user, error);
    drop_unlock(drop);
    return handle;
}

Drop *drop_of(const DropHandle *handle)
{
    return handle->drop;
}

GBytes *drop_read(DropHandle *handle, int64_t offset, size_t size, GError **error)
{
    Drop *drop = handle->drop;
    blocking_lock(&drop->lock);
    size = (size_t)CLAMP(drop->size - offset, 0, (int64_t)size);
    g_autofree char *bytes = g_malloc(size);
    bool done = file_read_at(drop->spool.fd, bytes, size, offset, error);
    drop_unlock(drop);
    return done ? g_bytes_new_take(g_steal_pointer(&bytes), size) : NULL;
}

bool drop_truncate(DropHandle *handle, int64_t size, GError **error)
{
    lock_to_write(handle);
    bool done = truncate_locked(handle, size, error);
    drop_unlock(handle->drop);
    return done;
}

static void spool_at_end(Drop *drop, const char *bytes, size_t size)
{
    if (file_write_at(drop->spool.fd, bytes, size, drop->size, NULL))
        drop_set_size(drop, drop->size + (int64_t)size);
}

/*
 * A failed write does not move the writer's offset. A shell goes on regardless, and its lines are
 * added so that the rejected file is whole. A library tries the same bytes again, and no others. So
 * bytes that come again are held back until others follow.
 */
static void spool_after_failure(Drop *drop, Refused *refused, const Write *write)
{
    size_t size = refused->goes_on ? 0 : refused->size;
    g_autofree char *last = g_malloc(size);
    if (size && file_read_at(drop->spool.fd, last, size, drop->size - (int64_t)size, NULL)) {
        if (size == write->size && memcmp(last, write->bytes, size) == 0) {
            refused->repeats++;
            return;
        }
        for (; refused->repeats; refused->repeats--)
            spool_at_end(drop, last, size);
        refused->goes_on = true;
    }
    spool_at_end(drop, write->bytes, write->size);
    refused->size = write->size;
}

/*
 * Some tools ignore an error from close, and only a failed write reaches them. But that stops the
 * writer, and a refused file should be kept whole. So only a write that looks like the last is
 * checked: the remainder of a buffer, and more than a header.
 */
static bool is_worth_checking(const Drop *drop, const Write *write)
{
    size_t size = write->size;
    if (size >= SHORT_WRITE_BYTES || size % SECTOR_BYTES == 0 ||
        write->offset + (int64_t)size != drop->size || write->bytes[size - 1] != '\n')
        return false;
    return write->offset > 0 || drop_kind(drop) == DROP_SETTINGS ||
           memchr(write->bytes, '\n', size - 1);
}

/*
 * A full buffer is answered before it is spooled, so that the writer fetches the next meanwhile. If
 * it cannot be spooled, the next write or the close says so. But it might be a file's announced
 * end.
 */
static bool spool_bytes(Drop *drop, Write *write, GError **error)
{
    if (!begin_change(drop, write->offset, error))
        return false;
    drop_set_size(drop, MAX(drop->size, write->offset + (int64_t)write->size));
    if (write->size > QUICK_BYTES && write->size % SECTOR_BYTES == 0 &&
        !input_announces_end(drop->name)) {
        write->answer(write, NULL);
        write->answer = NULL;
    }
    return file_write_at(drop->spool.fd, write->bytes, write->size, write->offset, error);
}

static bool validate_now(Drop *drop, GError **error)
{
    if (drop->state != DROP_PENDING || drop_kind(drop) == DROP_SCRATCH ||
        !validation_is_affordable(drop))
        return true;
    about_to_block();
    g_autoptr(GError) refusal = NULL;
    return validation_run(drop, &refusal) || error_is(refusal, ERROR_NO_ROWS) ||
           error_pass(error, &refusal);
}

/* pyarrow and DuckDB ignore an error from close, but their files show which write is the last. */
static bool ends_file(const Drop *drop, const Write *write)
{
    InputFile file = {.name = drop->name, .fd = drop->spool.fd, .size = drop->size};
    return write->offset + (int64_t)write->size == drop->size && input_announces_end(drop->name) &&
           input_is_whole(&file);
}

static bool write_locked(DropHandle *handle, Write *write, GError **error)
{
    Drop *drop = handle->drop;
    if (!claim(handle, error))
        return false;
    if (handle->appends)
        write->offset = drop->size;
    if (error_is(drop->failure, ERROR_REFUSED)) {
        spool_after_failure(drop, &handle->refused, write);
    } else if (!drop->failure) {
        GError *failure = NULL;
        if (spool_bytes(drop, write, &failure)) {
            bool fits = !is_worth_checking(drop, write) || validation_check_start(drop, &failure);
            handle->refused = (Refused){.size = fits ? 0 : write->size};
        }
        drop_fail(drop, failure);
    }
    return refusal_repeat(drop->failure, error) &&
           (!ends_file(drop, write) || validate_now(drop, error));
}

void drop_write(DropHandle *handle, Write write)
{
    if (write.size > QUICK_BYTES)
        about_to_block();
    Drop *drop = handle->drop;
    g_autoptr(GError) error = NULL;
    lock_to_write(handle);
    write_locked(handle, &write, &error);
    drop_unlock(drop);
    if (write.answer)
        write.answer(&write, error);
}

static bool flush_locked(Drop *drop, bool sync, GError **error)
{
    if (!refusal_repeat(drop->failure, error))
        return false;
    if (!drop->spool.path || !drop->size)
        return true;
    if (sync) {
        about_to_block();
        if (!file_sync_path(drop->spool.path, error) ||
            !file_sync_path(store_spool_directory(drop->drops->store), error))
            return false;
    }
    drop_flushed(drop);
    return validate_now(drop, error);
}

bool drop_flush(DropHandle *handle, Flush flush, GError **error)
{
    if (!handle->has_changed)
        return true;
    Drop *drop = handle->drop;
    Barrier *barrier = &drop->drops->barrier;
    /* A child must not wait here, since others may be waiting for it to let go of their files. */
    if (flush == FLUSH_COPY) {
        blocking_lock(&drop->lock);
    } else {
        barrier_lower(barrier, &handle->ticket);
        lock_in_turn(drop);
    }
    if (flush == FLUSH_COPY && handle->refused.size && !handle->refused.repeats)
        handle->refused.goes_on = true; /* what comes next is another process's */
    bool done = !owns_content(handle) || flush_locked(drop, flush == FLUSH_SYNC, error);
    if (flush == FLUSH_OPENER && drop->size)
        barrier_expect(barrier, &handle->ticket, drop_dataset(drop));
    drop_unlock(drop);
    return done;
}

void drop_abandon(DropHandle *handle, const char *reason)
{
    Drop *drop = handle->drop;
    blocking_lock(&drop->lock);
    GError *failure = NULL;
    if (owns_content(handle) && drop->state == DROP_PENDING)
        error_set(&failure, ERROR_REFUSED, "%s may be incomplete: %s", drop->name, reason);
    drop_fail(drop, failure);
    drop_unlock(drop);
}

void drop_release(DropHandle *handle)
{
    g_autoptr(Drop) drop = handle->drop;
    Drops *drops = drop->drops;
    bool has_changed = handle->has_changed;
    if (has_changed) {
        barrier_raise(&drops->barrier, &handle->ticket, drop_dataset(drop));
        about_to_block();
    }

    blocking_lock(&drop->lock);
    if (drop->writer == handle)
        drop_clear_writer(drop);
    if (owns_content(handle))
        drop_finish(drop, &handle->ticket, NULL);
    if (has_changed)
        barrier_lower(&drops->barrier, &handle->ticket);
    drop->handles--;
    drop_unlock(drop);
    g_free(handle);
    if (has_changed)
        store_checkpoint(drops->store);
}
