/*
 * Objects kept somewhere else: in a directory, or under s3://BUCKET/PREFIX. Knows nothing of what
 * they hold. Any number of threads may use one Remote at once. A call blocks, retries what may
 * pass, and ends as ERROR_CANCELLED when its thread is cancelled. No message holds a secret.
 *
 * A key is a relative path, such as "packs/4f2a". A part that is empty, "." or ".." is refused,
 * and so is a symbolic link, so no key leads outside. An object appears whole or not at all, and
 * is durable once the call that wrote it returns.
 */
#pragma once

#include "store/base/error.h"

typedef struct Remote Remote;

/* Whether @location is a URL rather than a path. */
bool remote_is_url(const char *location);

/*
 * Contacts nothing, but S3 needs its keys. A directory that is missing is empty, and is made by the
 * first write.
 */
Remote *remote_open(const char *location, GError **error);
void remote_free(Remote *remote);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Remote, remote_free)

/* An absolute path or s3://BUCKET/PREFIX, without a final slash. Safe to print and to store. */
const char *remote_location(const Remote *remote);

/* ERROR_NOT_FOUND if there is no such object; ERROR_DAMAGED if it has more than @limit bytes. */
GBytes *remote_get(Remote *remote, const char *key, size_t limit, GError **error);

/* Exactly @size bytes, at least one. ERROR_NOT_FOUND as above; ERROR_DAMAGED if it ends early. */
GBytes *remote_get_range(Remote *remote, const char *key, int64_t offset, size_t size,
                         GError **error);

/* Replaces any object of that key. */
bool remote_put(Remote *remote, const char *key, GBytes *bytes, GError **error);

/* The same with the first @size bytes of @fd, which need not fit in memory. */
bool remote_put_file(Remote *remote, const char *key, int fd, int64_t size, GError **error);

/*
 * Of all who create one key, one succeeds and the others fail as ERROR_EXISTS. Finding the very
 * same bytes there is success, which settles a lost reply: so make them unique if it matters who
 * won. After any other error the object may or may not exist.
 */
bool remote_create(Remote *remote, const char *key, GBytes *bytes, GError **error);

/*
 * Before its first write, a Remote on S3 tries the server on this key, and refuses one that would
 * let a create overwrite.
 */
#define REMOTE_PROBE "_seriesfs_probe"

/* Succeeds if there is no such object. */
bool remote_remove(Remote *remote, const char *key, GError **error);

/*
 * The names directly in @folder ("" for the top), in the order of strcmp(); a folder's ends in a
 * slash. Only those greater than @after, unless that is NULL. A missing folder is empty. Leaves out
 * REMOTE_PROBE and unfinished writes.
 */
GStrv remote_list(Remote *remote, const char *folder, const char *after, GError **error);

/* Since it was opened. Calls above, and the bytes of objects; not retries or headers. */
typedef struct {
    int64_t requests;
    int64_t bytes_sent;
    int64_t bytes_fetched;
} RemoteTraffic;

RemoteTraffic remote_traffic(const Remote *remote);
