/* The bytes of an input, and their conversion to UTF-8. */
#include "store/input/container/payload.h"

#include <string.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/base/text.h"

enum {
    BUFFER_BYTES = 64 << 10
};

void payload_clear(Payload *payload)
{
    if (payload->owned)
        close(payload->fd);
    *payload = (Payload){0};
}

bool payload_open_scratch(Payload *payload, const char *directory, GError **error)
{
    int fd = file_open_scratch(directory, error);
    *payload = (Payload){.fd = fd, .owned = fd >= 0};
    return payload->owned;
}

bool payload_append(Payload *payload, const void *bytes, size_t size, GError **error)
{
    if (!file_write_at(payload->fd, bytes, size, payload->size, error))
        return false;
    payload->size += (int64_t)size;
    return true;
}

ssize_t payload_read(const Payload *payload, int64_t offset, void *bytes, size_t capacity,
                     GError **error)
{
    ssize_t size = CLAMP(payload->size - offset, 0, (int64_t)capacity);
    return file_read_at(payload->fd, bytes, size, offset, error) ? size : -1;
}

int64_t payload_text_start(const Payload *payload)
{
    char mark[3];
    return payload_read(payload, 0, mark, 3, NULL) == 3 && !memcmp(mark, UTF8_BOM, 3) ? 3 : 0;
}

static bool refuse_conversion(const Payload *converted, const char *encoding, GError **error)
{
    int64_t line;
    return payload_line_at(converted, converted->size, &line, error) &&
           fail(error, ERROR_REFUSED,
                "line %" G_GINT64_FORMAT " is not in %s; set `encoding` to the file's own", line,
                encoding);
}

static bool convert_all(GIConv converter, const Payload *payload, const char *encoding,
                        Payload *utf8, GError **error)
{
    g_autofree char *from = g_malloc(BUFFER_BYTES);
    g_autofree char *to = g_malloc(BUFFER_BYTES);
    for (int64_t offset = 0; offset < payload->size;) {
        ssize_t size = payload_read(payload, offset, from, BUFFER_BYTES, error);
        if (size < 0)
            return false;
        char *in = from, *out = to;
        gsize in_left = size, out_left = BUFFER_BYTES;
        g_iconv(converter, &in, &in_left, &out, &out_left);
        if (!payload_append(utf8, to, out - to, error))
            return false;
        /*
         * A character that the buffer cuts is read again, so only a wrong one stops all progress.
         */
        if (in == from)
            return refuse_conversion(utf8, encoding, error);
        offset += in - from;
    }
    /* Some encodings, such as windows-1258, hold a letter back in case an accent follows. */
    char *out = to;
    gsize out_left = BUFFER_BYTES;
    g_iconv(converter, NULL, NULL, &out, &out_left);
    return payload_append(utf8, to, out - to, error);
}

bool payload_convert(const Payload *payload, const char *encoding, const char *directory,
                     Payload *utf8, GError **error)
{
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if (converter == (GIConv)-1)
        return fail(error, ERROR_REFUSED, "`encoding = %s` names no known encoding", encoding);
    bool converted = payload_open_scratch(utf8, directory, error) &&
                     convert_all(converter, payload, encoding, utf8, error);
    g_iconv_close(converter);
    return converted;
}

bool payload_line_at(const Payload *payload, int64_t offset, int64_t *line, GError **error)
{
    *line = 1;
    return payload_count_lines(payload, 0, offset, line, error);
}

bool payload_count_lines(const Payload *payload, int64_t start, int64_t offset, int64_t *line,
                         GError **error)
{
    g_autofree char *bytes = g_malloc(BUFFER_BYTES);
    int64_t end = MIN(offset + 1, payload->size);
    char previous = 0;
    for (int64_t at = start; at < end; at += BUFFER_BYTES) {
        ssize_t size = payload_read(payload, at, bytes, MIN(BUFFER_BYTES, end - at), error);
        if (size < 0)
            return false;
        int ends = bytes[0] == '\r' || (bytes[0] == '\n' && previous != '\r');
        for (ssize_t i = 1; i < size; i++)
            ends += (bytes[i] == '\r') | ((bytes[i] == '\n') & (bytes[i - 1] != '\r'));
        *line += ends;
        previous = bytes[size - 1];
    }
    return true;
}
