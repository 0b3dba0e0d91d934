/* Spool files and their names. */
#include "fs/drop/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "store/base/file.h"

#define SETTLED_MARK '='

enum {
    NAME_KEPT_BYTES = 200
};

void spool_label_renew(SpoolLabel *label, bool is_settled)
{
    g_snprintf(label->token, sizeof label->token, "%08x%08x", g_random_int(), g_random_int());
    if (is_settled)
        label->token[0] = SETTLED_MARK;
}

bool spool_label_is_settled(const SpoolLabel *label)
{
    return label->token[0] == SETTLED_MARK;
}

bool spool_label_parse(const char *file_name, SpoolLabel *label)
{
    g_auto(GStrv) parts = g_strsplit(file_name, ".", 4);
    guint64 user = 0;
    if (g_strv_length(parts) != 4 ||
        !g_ascii_string_to_signed(parts[0], 10, 1, INT64_MAX, &label->dataset, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 0, UINT32_MAX, &user, NULL))
        return false;
    label->user = (uid_t)user;
    g_strlcpy(label->token, parts[2], sizeof label->token);
    label->name = file_name + strlen(file_name) - strlen(parts[3]);
    return true;
}

const char *name_shortened(const char *name)
{
    size_t length = strlen(name);
    if (length <= NAME_KEPT_BYTES)
        return name;
    return g_utf8_find_next_char(name + length - NAME_KEPT_BYTES - 1, NULL);
}

static char *label_path(Store *store, const SpoolLabel *label)
{
    return g_strdup_printf("%s/%" PRId64 ".%u.%s.%s", store_spool_directory(store), label->dataset,
                           label->user, label->token, name_shortened(label->name));
}

bool spool_create(Spool *spool, Store *store, const SpoolLabel *label, GError **error)
{
    g_autofree char *path = label_path(store, label);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot make a temporary copy of %s", label->name);
    *spool = (Spool){g_steal_pointer(&path), fd};
    return true;
}

bool spool_relabel(Spool *spool, Store *store, const SpoolLabel *label, GError **error)
{
    g_autofree char *path = label_path(store, label);
    if (rename(spool->path, path) != 0)
        return fail_errno(error, "cannot make a temporary copy of %s", label->name);
    g_free(spool->path);
    spool->path = g_steal_pointer(&path);
    return true;
}

bool spool_open(Spool *spool, GError **error)
{
    if (spool->fd < 0 && !spool->path)
        return fail(error, ERROR_NOT_FOUND, "the file has gone");
    if (spool->fd < 0)
        spool->fd = open(spool->path, O_RDWR | O_CLOEXEC);
    return spool->fd >= 0 || fail_errno(error, "cannot open %s", spool->path);
}

void spool_close(Spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

bool spool_resize(Spool *spool, int64_t size, GError **error)
{
    if (ftruncate(spool->fd, size) != 0)
        return fail_errno(error, "cannot resize a temporary file");
    /* ext4 writes a file out at the first close after it was emptied. Now there is nothing to. */
    int other = size == 0 && spool->path ? open(spool->path, O_RDONLY | O_CLOEXEC) : -1;
    if (other >= 0)
        close(other);
    return true;
}

void spool_remove(Spool *spool)
{
    if (spool->path)
        unlink(spool->path);
    g_clear_pointer(&spool->path, g_free);
}
