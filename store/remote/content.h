/* What is written to a remote: bytes in memory, or else the start of a file. */
#pragma once

#include "store/base/file.h"

typedef struct {
    const char *bytes; /* NULL for a file, and if there are none */
    int fd;
    int64_t size;
} RemoteContent;

static inline RemoteContent content_of_bytes(GBytes *bytes)
{
    return (RemoteContent){g_bytes_get_data(bytes, NULL), -1, (int64_t)g_bytes_get_size(bytes)};
}

static inline bool content_read(const RemoteContent *content, void *out, size_t size,
                                int64_t offset, GError **error)
{
    if (!content->bytes)
        return file_read_at(content->fd, out, size, offset, error);
    memcpy(out, content->bytes + offset, size);
    return true;
}
