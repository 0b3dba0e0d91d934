/*
 * The member moves to the end, and those after it move up. The records and their fields are those
 * of PKWARE's APPNOTE, section 4.3.
 */
#include "fs/tree/zip_member.h"

#include <zlib.h>

enum {
    /* The record that ends a zip. */
    END_BYTES = 22,
    END_DIRECTORY_OFFSET = 16,
    /* An entry of its directory, before the name, the extra field and the comment. */
    ENTRY_BYTES = 46,
    ENTRY_SHARED = 6, /* from here on, it has the fields of the member's own header */
    ENTRY_FLAGS = 8,
    ENTRY_METHOD = 10,
    ENTRY_CRC = 16,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_SIZE = 24,
    ENTRY_NAME_SIZE = 28,
    ENTRY_EXTRA_SIZE = 30,
    ENTRY_COMMENT_SIZE = 32,
    ENTRY_OFFSET = 42,
};

static const char HEADER_SIGNATURE[] = "PK\3\4";

typedef struct {
    Content content;
    Content *zip;
    int64_t kept; /* the bytes of it that come before the tail */
    GBytes *tail;
} Replaced;

static uint32_t field_get(const uint8_t *field, size_t size)
{
    uint32_t value = 0;
    while (size--)
        value = value << 8 | field[size];
    return value;
}

static void field_set(uint8_t *field, size_t size, size_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        field[i] = (uint8_t)value;
}

static uint8_t *entry_next(uint8_t *entry)
{
    return entry + ENTRY_BYTES + field_get(entry + ENTRY_NAME_SIZE, 2) +
           field_get(entry + ENTRY_EXTRA_SIZE, 2) + field_get(entry + ENTRY_COMMENT_SIZE, 2);
}

static bool entry_is(const uint8_t *entry, const char *name)
{
    return field_get(entry + ENTRY_NAME_SIZE, 2) == strlen(name) &&
           memcmp(entry + ENTRY_BYTES, name, strlen(name)) == 0;
}

static bool append_range(GByteArray *out, Content *zip, int64_t first, int64_t end, GError **error)
{
    g_autoptr(GBytes) bytes = content_read(zip, first, (size_t)(end - first), error);
    if (bytes)
        g_byte_array_append(out, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    return bytes != NULL;
}

/* Has @entry describe @text at @offset, and appends that member. */
static void append_member(GByteArray *out, uint8_t *entry, int64_t offset, const char *text)
{
    size_t size = strlen(text);
    field_set(entry + ENTRY_FLAGS, 2, 0);
    field_set(entry + ENTRY_METHOD, 2, 0);
    field_set(entry + ENTRY_CRC, 4, crc32(0, (const Bytef *)text, size));
    field_set(entry + ENTRY_PACKED_SIZE, 4, size);
    field_set(entry + ENTRY_SIZE, 4, size);
    field_set(entry + ENTRY_OFFSET, 4, offset);
    g_byte_array_append(out, (const uint8_t *)HEADER_SIGNATURE, strlen(HEADER_SIGNATURE));
    g_byte_array_append(out, entry + ENTRY_SHARED, ENTRY_COMMENT_SIZE - ENTRY_SHARED);
    g_byte_array_append(out, entry + ENTRY_BYTES,
                        field_get(entry + ENTRY_NAME_SIZE, 2) +
                            field_get(entry + ENTRY_EXTRA_SIZE, 2));
    g_byte_array_append(out, (const uint8_t *)text, size);
}

/* Sets @kept, and fills @tail. @directory runs from the first entry to the end of the zip. */
static bool build_tail(Content *zip, GByteArray *directory, const char *name, const char *text,
                       int64_t *kept, GByteArray *tail, GError **error)
{
    uint8_t *end = directory->data + directory->len - END_BYTES, *own = directory->data;
    while (own < end && !entry_is(own, name))
        own = entry_next(own);
    if (own >= end)
        return fail(error, ERROR_SYSTEM, "the workbook was made without %s", name);
    uint8_t *later = entry_next(own);
    int64_t members_end = zip->size - directory->len;
    int64_t own_end = later < end ? field_get(later + ENTRY_OFFSET, 4) : members_end;
    *kept = field_get(own + ENTRY_OFFSET, 4);
    if (!append_range(tail, zip, own_end, members_end, error))
        return false;
    for (uint8_t *entry = later; entry < end; entry = entry_next(entry))
        field_set(entry + ENTRY_OFFSET, 4, field_get(entry + ENTRY_OFFSET, 4) - (own_end - *kept));
    append_member(tail, own, *kept + tail->len, text);

    field_set(end + END_DIRECTORY_OFFSET, 4, *kept + tail->len);
    g_byte_array_append(tail, directory->data, own - directory->data);
    g_byte_array_append(tail, later, end - later);
    g_byte_array_append(tail, own, later - own);
    g_byte_array_append(tail, end, END_BYTES);
    return true;
}

static GBytes *replaced_read(Content *content, int64_t offset, size_t size, GError **error)
{
    Replaced *self = (Replaced *)content;
    if (offset >= self->kept)
        return g_bytes_new_from_bytes(self->tail, (size_t)(offset - self->kept), size);
    return self->zip->read_some(self->zip, offset, MIN(size, (size_t)(self->kept - offset)), error);
}

static void replaced_free(Content *content)
{
    content_free(((Replaced *)content)->zip);
    g_bytes_unref(((Replaced *)content)->tail);
    g_free(content);
}

Content *zip_replace_member(Content *zip, const char *name, const char *text, GError **error)
{
    g_autoptr(Content) owned = zip;
    g_autoptr(GByteArray) end = g_byte_array_new(), directory = g_byte_array_new(),
                          tail = g_byte_array_new();
    int64_t kept = 0;
    if (!append_range(end, zip, zip->size - END_BYTES, zip->size, error) ||
        !append_range(directory, zip, field_get(end->data + END_DIRECTORY_OFFSET, 4), zip->size,
                      error) ||
        !build_tail(zip, directory, name, text, &kept, tail, error))
        return NULL;
    int64_t size = kept + tail->len;
    Replaced *self = g_new(Replaced, 1);
    *self = (Replaced){{size, replaced_read, replaced_free},
                       g_steal_pointer(&owned),
                       kept,
                       g_byte_array_free_to_bytes(g_steal_pointer(&tail))};
    return &self->content;
}
