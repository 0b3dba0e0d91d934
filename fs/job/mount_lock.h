/*
 * A store has one mount. Its daemon holds the lock on mount.lock, and names the mount point in that
 * file while it serves, so that commands can find it and wait for the drops that it has accepted.
 */
#pragma once

#include "store/base/error.h"

/* An unlisted link to the store, at the top of a mount. Reading it waits for every closed drop. */
#define STORE_LINK ".seriesfs-store"

/*
 * How long the kernel may keep the name of a dataset or a version, which it rounds up to two ticks
 * of its clock. That spares `ls -l` nearly all its lookups.
 */
#define NAME_LEASE_SECONDS 0.001

/* The directory of the store that is mounted at @path, or NULL. Waits as STORE_LINK does. */
char *mount_find_store(const char *path);

/*
 * The directory of the store that @path names, by itself or by its mount point. Returns once every
 * file that was closed in that store's mount is committed or rejected.
 */
char *mount_settle_store(const char *path);

/* For a command that has removed a dataset or versions: returns once no mount can show them. */
void mount_outlast_names(const char *directory);

/* Where the store at @directory is mounted, or NULL. */
char *mount_find_point(const char *directory);

/*
 * Returns a descriptor that holds the lock, or -1. Waits for a daemon that is just finishing.
 * @stale_point is set to where a daemon that died had the store mounted, or to NULL.
 */
int mount_lock_take(const char *directory, char **stale_point, GError **error);

/* Names the mount point, or with "" says that the daemon is finishing. */
bool mount_lock_name(int lock, const char *point, GError **error);

/* Returns once the daemon of a store that was just unmounted has finished. */
void mount_lock_await(const char *directory);
