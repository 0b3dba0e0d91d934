#include "store/remote/remote.h"

#include "store/base/blocking.h"
#include "store/base/cancel.h"
#include "store/remote/kind.h"

bool remote_is_url(const char *location)
{
    const char *scheme = g_uri_peek_scheme(location);
    return scheme && g_str_has_prefix(location + strlen(scheme), "://");
}

static bool key_is_valid(const char *key)
{
    g_auto(GStrv) parts = g_strsplit(key, "/", -1);
    bool valid = parts[0] && strlen(key) <= REMOTE_KEY_BYTES_MAX;
    for (char **part = parts; valid && *part; part++)
        valid = **part && !g_str_equal(*part, ".") && !g_str_equal(*part, "..");
    return valid;
}

/* @path is BUCKET/PREFIX. What is refused is not repeated, as it may hold keys. */
static Remote *bucket_open(const char *path, GError **error)
{
    size_t length = strspn(path, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-");
    g_autofree char *bucket = g_strndup(path, length);
    g_autofree char *prefix = g_strdup(path + length + (path[length] == '/'));
    if (g_str_has_suffix(prefix, "/"))
        prefix[strlen(prefix) - 1] = '\0';
    if (g_ascii_isalnum(*path) && (!path[length] || path[length] == '/') && !strchr(prefix, '?') &&
        g_utf8_validate(prefix, -1, NULL) && (!*prefix || key_is_valid(prefix)))
        return s3_remote_open(bucket, prefix, error);
    error_set(error, ERROR_USAGE,
              "write s3://BUCKET/PREFIX and no more; keys, the region and the endpoint go in "
              "AWS_* variables or in ~/.aws/");
    return NULL;
}

Remote *remote_open(const char *location, GError **error)
{
    if (!*location) {
        error_set(error, ERROR_USAGE, "name a folder or s3://BUCKET/PREFIX");
        return NULL;
    }
    if (!remote_is_url(location))
        return directory_remote_open(location);
    if (g_str_equal(g_uri_peek_scheme(location), "s3"))
        return bucket_open(location + strlen("s3://"), error);
    /* Only the scheme, as the rest may hold a password. */
    error_set(error, ERROR_USAGE, "%s:// is not supported; name a folder or s3://BUCKET/PREFIX",
              g_uri_peek_scheme(location));
    return NULL;
}

void remote_free(Remote *remote)
{
    if (remote->kind->clear)
        remote->kind->clear(remote);
    g_free(remote->location);
    g_free(remote);
}

const char *remote_location(const Remote *remote)
{
    return remote->location;
}

RemoteTraffic remote_traffic(const Remote *remote)
{
    return (RemoteTraffic){remote->requests, remote->bytes_sent, remote->bytes_fetched};
}

static bool key_check(const Remote *remote, const char *key, GError **error)
{
    return key_is_valid(key) ||
           fail(error, ERROR_REFUSED, "\"%.200s\" is not a path within %s", key, remote->location);
}

static bool request_begin(Remote *remote, GError **error)
{
    about_to_block();
    remote->requests++;
    return cancel_check(error);
}

static GBytes *fetch(Remote *remote, const char *key, int64_t offset, size_t size, bool whole,
                     GError **error)
{
    if (!key_check(remote, key, error) || !request_begin(remote, error))
        return NULL;
    GBytes *bytes = remote->kind->get(remote, key, offset, size, whole, error);
    if (bytes)
        remote->bytes_fetched += (int64_t)g_bytes_get_size(bytes);
    return bytes;
}

GBytes *remote_get(Remote *remote, const char *key, size_t limit, GError **error)
{
    g_autoptr(GBytes) bytes = fetch(remote, key, 0, MIN(limit, G_MAXSSIZE - 1) + 1, true, error);
    if (!bytes || g_bytes_get_size(bytes) <= limit)
        return g_steal_pointer(&bytes);
    error_set(error, ERROR_DAMAGED, "%s/%s has more than %zu bytes", remote->location, key, limit);
    return NULL;
}

GBytes *remote_get_range(Remote *remote, const char *key, int64_t offset, size_t size,
                         GError **error)
{
    if (offset < 0 || size == 0 || size > (uint64_t)(INT64_MAX - offset)) {
        error_set(error, ERROR_DAMAGED, "an impossible part of %s/%s is needed", remote->location,
                  key);
        return NULL;
    }
    g_autoptr(GBytes) bytes = fetch(remote, key, offset, size, false, error);
    if (!bytes || g_bytes_get_size(bytes) == size)
        return g_steal_pointer(&bytes);
    error_set(error, ERROR_DAMAGED, "%s/%s is cut short", remote->location, key);
    return NULL;
}

static bool send_object(Remote *remote, const char *key, RemoteContent content, bool replace,
                        GError **error)
{
    if (!key_check(remote, key, error) || !request_begin(remote, error))
        return false;
    remote->bytes_sent += content.size;
    return remote->kind->put(remote, key, &content, replace, error);
}

bool remote_put(Remote *remote, const char *key, GBytes *bytes, GError **error)
{
    return send_object(remote, key, content_of_bytes(bytes), true, error);
}

bool remote_put_file(Remote *remote, const char *key, int fd, int64_t size, GError **error)
{
    return send_object(remote, key, (RemoteContent){NULL, fd, size}, true, error);
}

bool remote_create(Remote *remote, const char *key, GBytes *bytes, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (send_object(remote, key, content_of_bytes(bytes), false, &cause) ||
        !error_is(cause, ERROR_EXISTS))
        return error_pass(error, &cause);

    /* A request whose reply was lost is repeated, by us or by NFS, and then meets its own work. */
    g_autoptr(GBytes) found = fetch(remote, key, 0, g_bytes_get_size(bytes) + 1, true, error);
    return found && (g_bytes_equal(found, bytes) || error_pass(error, &cause));
}

bool remote_remove(Remote *remote, const char *key, GError **error)
{
    return key_check(remote, key, error) && request_begin(remote, error) &&
           remote->kind->remove(remote, key, error);
}

static int names_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GStrv remote_list(Remote *remote, const char *folder, const char *after, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if ((*folder && !key_check(remote, folder, error)) || !request_begin(remote, error) ||
        !remote->kind->list(remote, folder, after, names, error))
        return NULL;
    if (names->len > REMOTE_NAMES_MAX) {
        error_set(error, ERROR_REFUSED, "%s/%s has more than the limit of %d files",
                  remote->location, folder, REMOTE_NAMES_MAX);
        return NULL;
    }

    g_ptr_array_sort(names, names_compare);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    const char *last = after ? after : "";
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (strcmp(name, last) > 0 && !g_str_equal(name, REMOTE_PROBE)) {
            g_strv_builder_add(kept, name);
            last = name;
        }
    }
    return g_strv_builder_end(kept);
}
