/* Reading any content, and the two plain kinds: a text in memory and a file on disk. */
#include "fs/tree/content.h"

#include <unistd.h>

#include "store/base/blocking.h"
#include "store/base/file.h"

enum {
    WRITE_BYTES = 1 << 20
};

typedef struct {
    Content content;
    GBytes *bytes;
} TextContent;

typedef struct {
    Content content;
    int fd;
} FileContent;

static GBytes *text_read(Content *content, int64_t offset, size_t size,
                         G_GNUC_UNUSED GError **error)
{
    return g_bytes_new_from_bytes(((TextContent *)content)->bytes, (size_t)offset, size);
}

static void text_free(Content *content)
{
    g_bytes_unref(((TextContent *)content)->bytes);
    g_free(content);
}

Content *content_of_bytes(GBytes *bytes)
{
    TextContent *self = g_new(TextContent, 1);
    *self = (TextContent){{(int64_t)g_bytes_get_size(bytes), text_read, text_free}, bytes};
    return &self->content;
}

Content *content_of_text(const char *text)
{
    return content_of_bytes(g_bytes_new(text, strlen(text)));
}

static GBytes *file_read(Content *content, int64_t offset, size_t size, GError **error)
{
    about_to_block();
    g_autofree char *bytes = g_malloc(size);
    if (!file_read_at(((FileContent *)content)->fd, bytes, size, offset, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&bytes), size);
}

static void file_free(Content *content)
{
    close(((FileContent *)content)->fd);
    g_free(content);
}

Content *content_of_file(int fd, int64_t size)
{
    FileContent *self = g_new(FileContent, 1);
    *self = (FileContent){{size, file_read, file_free}, fd};
    return &self->content;
}

void content_free(Content *content)
{
    if (content)
        content->free(content);
}

GBytes *content_read(Content *content, int64_t offset, size_t size, GError **error)
{
    size = (size_t)CLAMP(content->size - offset, 0, (int64_t)size);
    g_autoptr(GByteArray) joined = g_byte_array_new();
    while (joined->len < size) {
        g_autoptr(GBytes) part =
            content->read_some(content, offset + joined->len, size - joined->len, error);
        if (!part || g_bytes_get_size(part) == size)
            return g_steal_pointer(&part);
        g_byte_array_append(joined, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&joined));
}

bool content_write(Content *content, int fd, GError **error)
{
    for (int64_t offset = 0; offset < content->size;) {
        size_t size = (size_t)MIN(content->size - offset, WRITE_BYTES);
        g_autoptr(GBytes) part = content->read_some(content, offset, size, error);
        if (!part || !file_write(fd, g_bytes_get_data(part, NULL), g_bytes_get_size(part), error))
            return false;
        offset += (int64_t)g_bytes_get_size(part);
    }
    return true;
}
