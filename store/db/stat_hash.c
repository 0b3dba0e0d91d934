#include "store/db/stat_hash.h"

#include <glib.h>
#include <sys/stat.h>
#include <xxhash.h>

static bool file_stat(const char *path, const char *ending, struct stat *status)
{
    g_autofree char *name = g_strconcat(path, ending, NULL);
    return stat(name, status) == 0;
}

bool database_has_file(const char *path, const char *ending)
{
    return file_stat(path, ending, &(struct stat){0});
}

static uint64_t file_stat_hash(const char *path, const char *ending, uint64_t seed)
{
    struct stat status;
    if (!file_stat(path, ending, &status))
        return seed;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec};
    return XXH3_64bits_withSeed(facts, sizeof facts, seed);
}

uint64_t database_stat_hash(const char *path)
{
    return file_stat_hash(path, "", file_stat_hash(path, "-wal", database_has_file(path, "-shm"))) |
           1;
}
