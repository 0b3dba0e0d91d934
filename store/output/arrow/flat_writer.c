#include "store/output/arrow/flat_writer.h"

#include <string.h>

#define PUT(out, Type, value) \
    g_string_append_len(out, (const char *)&(Type){(Type)(value)}, sizeof(Type))

static void zeros_put(GString *out, size_t count)
{
    g_string_set_size(out, out->len + count);
    memset(out->str + out->len - count, 0, count);
}

GString *flat_new(void)
{
    GString *out = g_string_new(NULL);
    zeros_put(out, sizeof(uint32_t));
    return out;
}

void flat_pad(GString *out)
{
    zeros_put(out, -out->len % sizeof(int64_t));
}

/* A table and a vector both start with 4 bytes, and what follows those must be aligned. */
static void object_start(GString *out, size_t from)
{
    zeros_put(out, (sizeof(uint32_t) - out->len) % sizeof(int64_t));
    uint32_t distance = out->len - from;
    memcpy(out->str + from, &distance, sizeof distance);
}

size_t flat_put_table(GString *out, size_t from, const int64_t *fields, size_t count)
{
    zeros_put(out, out->len % sizeof(uint16_t));
    size_t list = out->len;
    PUT(out, uint16_t, (2 + count) * sizeof(uint16_t));
    PUT(out, uint16_t, flat_field_at(sizeof(int32_t), (int)count));
    for (size_t i = 0; i < count; i++)
        PUT(out, uint16_t, fields[i] == FLAT_ABSENT ? 0 : flat_field_at(sizeof(int32_t), (int)i));
    object_start(out, from);
    int32_t back = (int32_t)(out->len - list);
    PUT(out, int32_t, back);
    size_t start = out->len;
    g_string_append_len(out, (const char *)fields, (gssize)(count * sizeof *fields));
    return start;
}

size_t flat_put_vector(GString *out, size_t from, const void *elements, size_t count, size_t width)
{
    object_start(out, from);
    PUT(out, uint32_t, count);
    size_t start = out->len;
    zeros_put(out, count * width);
    if (elements)
        memcpy(out->str + start, elements, count * width);
    return start;
}

void flat_put_text(GString *out, size_t from, const char *text)
{
    flat_put_vector(out, from, text, strlen(text), 1);
    zeros_put(out, 1);
}
