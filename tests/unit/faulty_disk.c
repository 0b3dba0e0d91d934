#include "tests/unit/faulty_disk.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>

enum {
    SECTOR_BYTES = 512
};

typedef struct {
    size_t offset;
    GBytes *bytes; /* NULL truncates at the offset */
} Write;

typedef struct {
    GByteArray *synced;
    GArray *unsynced;
} Image;

/* Lies behind the real VFS's own handle, whose methods then point to it. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    Image *image;
} Shim;

static struct {
    sqlite3_vfs vfs, *real;
    pthread_mutex_t lock; /* guards all below, and the images */
    GHashTable *images;   /* by path */
    DiskFault fault;
    unsigned calls;
    void (*watch)(void *data);
    void *watch_data;
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void write_clear(void *write)
{
    g_bytes_unref(((Write *)write)->bytes);
}

static void image_free(void *data)
{
    Image *image = data;
    g_byte_array_unref(image->synced);
    g_array_unref(image->unsynced);
    g_free(image);
}

/* What a file held before it was first opened counts as synced. */
static Image *image_find(const char *path)
{
    Image *image = g_hash_table_lookup(disk.images, path);
    if (image)
        return image;
    char *bytes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    image = g_new(Image, 1);
    *image = (Image){g_byte_array_new_take((uint8_t *)bytes, size),
                     g_array_new(false, false, sizeof(Write))};
    g_array_set_clear_func(image->unsynced, write_clear);
    g_hash_table_insert(disk.images, g_strdup(path), image);
    return image;
}

static void file_grow(GByteArray *file, size_t size)
{
    size_t old_size = file->len;
    if (size > old_size)
        memset(g_byte_array_set_size(file, size)->data + old_size, 0, size - old_size);
}

/* With @random, each sector may be left out. */
static void writes_apply(GByteArray *file, const GArray *writes, GRand *random)
{
    for (size_t i = 0; i < writes->len; i++) {
        const Write *write = &g_array_index(writes, Write, i);
        if (!write->bytes) {
            if (write->offset < file->len && (!random || g_rand_boolean(random)))
                g_byte_array_set_size(file, write->offset);
            continue;
        }
        size_t size;
        const char *bytes = g_bytes_get_data(write->bytes, &size);
        for (size_t done = 0, step; done < size; done += step) {
            size_t offset = write->offset + done;
            step = MIN(size - done, SECTOR_BYTES - offset % SECTOR_BYTES);
            if (random && g_rand_int_range(random, 0, 16) == 0)
                continue;
            file_grow(file, offset + step);
            memcpy(file->data + offset, bytes + done, step);
        }
    }
}

/* SQLITE_OK unless this call is to fail. */
static int call_count(int broken)
{
    pthread_mutex_lock(&disk.lock);
    DiskFault fault = disk.fault;
    bool counts = !fault.full || broken == SQLITE_IOERR_WRITE;
    bool fails = counts && ++disk.calls >= fault.first && disk.calls - fault.first < fault.count;
    pthread_mutex_unlock(&disk.lock);
    if (!fails)
        return SQLITE_OK;
    return fault.full ? SQLITE_FULL : broken;
}

/* @write is NULL for a sync. */
static int call_record(const Shim *shim, const Write *write)
{
    pthread_mutex_lock(&disk.lock);
    if (write) {
        g_array_append_vals(shim->image->unsynced, write, 1);
    } else {
        writes_apply(shim->image->synced, shim->image->unsynced, NULL);
        g_array_set_size(shim->image->unsynced, 0);
    }
    pthread_mutex_unlock(&disk.lock);
    if (disk.watch)
        disk.watch(disk.watch_data);
    return SQLITE_OK;
}

static int shim_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset)
{
    const Shim *shim = (const Shim *)file->pMethods;
    int status = call_count(SQLITE_IOERR_READ);
    return status ? status : shim->real->xRead(file, bytes, size, offset);
}

static int shim_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    const Shim *shim = (const Shim *)file->pMethods;
    int status = call_count(SQLITE_IOERR_WRITE);
    if (status == SQLITE_OK)
        status = shim->real->xWrite(file, bytes, size, offset);
    return status ? status : call_record(shim, &(Write){offset, g_bytes_new(bytes, size)});
}

static int shim_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    const Shim *shim = (const Shim *)file->pMethods;
    int status = call_count(SQLITE_IOERR_TRUNCATE);
    if (status == SQLITE_OK)
        status = shim->real->xTruncate(file, size);
    return status ? status : call_record(shim, &(Write){size, NULL});
}

/* Only the image is synced, which keeps the tests quick. */
static int shim_sync(sqlite3_file *file, G_GNUC_UNUSED int flags)
{
    int status = call_count(SQLITE_IOERR_FSYNC);
    return status ? status : call_record((const Shim *)file->pMethods, NULL);
}

static int shim_open(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *path, sqlite3_file *file,
                     int flags, int *opened_flags)
{
    int status = disk.real->xOpen(disk.real, path, file, flags, opened_flags);
    if (status != SQLITE_OK || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return status;
    Shim *shim = (Shim *)((char *)file + disk.real->szOsFile);
    pthread_mutex_lock(&disk.lock);
    *shim = (Shim){*file->pMethods, file->pMethods, image_find(path)};
    pthread_mutex_unlock(&disk.lock);
    shim->methods.xRead = shim_read;
    shim->methods.xWrite = shim_write;
    shim->methods.xTruncate = shim_truncate;
    shim->methods.xSync = shim_sync;
    file->pMethods = &shim->methods;
    return SQLITE_OK;
}

static int shim_delete(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *path, int sync_directory)
{
    pthread_mutex_lock(&disk.lock);
    g_hash_table_remove(disk.images, path);
    pthread_mutex_unlock(&disk.lock);
    return disk.real->xDelete(disk.real, path, sync_directory);
}

void disk_install(void)
{
    disk.real = sqlite3_vfs_find(NULL);
    disk.vfs = *disk.real;
    disk.vfs.zName = "faulty";
    disk.vfs.szOsFile += sizeof(Shim);
    disk.vfs.xOpen = shim_open;
    disk.vfs.xDelete = shim_delete;
    disk.images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, image_free);
    sqlite3_vfs_register(&disk.vfs, true);
}

void disk_remove(void)
{
    sqlite3_vfs_unregister(&disk.vfs);
    sqlite3_vfs_register(disk.real, true);
    g_clear_pointer(&disk.images, g_hash_table_unref);
}

unsigned disk_set_fault(DiskFault fault)
{
    pthread_mutex_lock(&disk.lock);
    unsigned calls = disk.calls;
    disk.fault = fault;
    disk.calls = 0;
    pthread_mutex_unlock(&disk.lock);
    return calls;
}

void disk_watch(void (*watch)(void *data), void *data)
{
    disk.watch = watch;
    disk.watch_data = data;
}

GBytes *disk_after_power_cut(const char *path, UnsyncedFate fate, GRand *random)
{
    pthread_mutex_lock(&disk.lock);
    const Image *image = g_hash_table_lookup(disk.images, path);
    GByteArray *file = image ? g_byte_array_new() : NULL;
    if (file)
        g_byte_array_append(file, image->synced->data, image->synced->len);
    if (file && fate != UNSYNCED_LOST)
        writes_apply(file, image->unsynced, fate == UNSYNCED_TORN ? random : NULL);
    pthread_mutex_unlock(&disk.lock);
    return file ? g_byte_array_free_to_bytes(file) : NULL;
}
