/* The bytes of an open file, at any offset. They never change, and any thread may read them. */
#pragma once

#include "store/base/error.h"

typedef struct Content Content;

/* An implementation embeds this as its first member. */
struct Content {
    int64_t size;
    /* From one to @size bytes, as many as come cheaply. The range lies within the file. */
    GBytes *(*read_some)(Content *content, int64_t offset, size_t size, GError **error);
    void (*free)(Content *content);
};

Content *content_of_text(const char *text);

/* These two take their first argument. */
Content *content_of_bytes(GBytes *bytes);
Content *content_of_file(int fd, int64_t size);

void content_free(Content *content);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Content, content_free)

/* Gives fewer than @size bytes only at the end. */
GBytes *content_read(Content *content, int64_t offset, size_t size, GError **error);

/* Writes all of it at the position of @fd. */
bool content_write(Content *content, int fd, GError **error);
