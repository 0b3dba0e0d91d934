/* The bytes of an input: a dropped file, or a scratch file that holds it unpacked or converted. */
#pragma once

#include "store/base/error.h"

typedef struct {
    int fd;
    bool owned;
    int64_t size;
} Payload;

/* Safe on a zeroed one. */
void payload_clear(Payload *payload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Payload, payload_clear)

static inline Payload payload_steal(Payload *payload)
{
    Payload stolen = *payload;
    payload->owned = false;
    return stolen;
}

bool payload_open_scratch(Payload *payload, const char *directory, GError **error);
bool payload_append(Payload *payload, const void *bytes, size_t size, GError **error);

/* Reads up to @capacity bytes. Returns how many there were, or -1. */
ssize_t payload_read(const Payload *payload, int64_t offset, void *bytes, size_t capacity,
                     GError **error);

/* Where the text starts: after any byte order mark. */
int64_t payload_text_start(const Payload *payload);

/* Makes @utf8, a scratch file, from @payload in @encoding. */
bool payload_convert(const Payload *payload, const char *encoding, const char *directory,
                     Payload *utf8, GError **error);

/* The line of the byte at @offset, or the next line if a line end starts there. */
bool payload_line_at(const Payload *payload, int64_t offset, int64_t *line, GError **error);

/* The same, given in @line that of the line which starts at @start. */
bool payload_count_lines(const Payload *payload, int64_t start, int64_t offset, int64_t *line,
                         GError **error);
