#include "store/input/binary/flatbuffer.h"

#include <glib.h>

#include "store/arrow/ipc.h"

enum {
    NOTES_MAX = 1000 /* that are looked at, since all fields may share one long list */
};

static bool is_within(FlatBuffer *buffer, size_t at, size_t size)
{
    bool within = at <= buffer->bytes.length && size <= buffer->bytes.length - at;
    buffer->damaged |= !within;
    return within;
}

static uint64_t unsigned_at(FlatBuffer *buffer, size_t at, size_t width)
{
    uint64_t value = 0;
    if (is_within(buffer, at, width))
        memcpy(&value, buffer->bytes.bytes + at, width);
    return le64toh(value);
}

static int64_t signed_at(FlatBuffer *buffer, size_t at, size_t width)
{
    unsigned unused = 64 - 8 * width;
    return (int64_t)(unsigned_at(buffer, at, width) << unused) >> unused;
}

static size_t follow(FlatBuffer *buffer, size_t at)
{
    return at + unsigned_at(buffer, at, FLAT_OFFSET_BYTES);
}

/* Where a field is, or 0. A table points back to a list of two sizes and its fields' offsets. */
static size_t field_find(FlatTable table, int field)
{
    if (!table.at)
        return 0;
    size_t list = table.at - (size_t)signed_at(table.buffer, table.at, FLAT_OFFSET_BYTES);
    size_t entry = sizeof(uint16_t) * (2 + (size_t)field);
    if (entry >= unsigned_at(table.buffer, list, sizeof(uint16_t)))
        return 0;
    size_t offset = unsigned_at(table.buffer, list + entry, sizeof(uint16_t));
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(FlatBuffer *buffer)
{
    return (FlatTable){buffer, follow(buffer, 0)};
}

int64_t flat_integer(FlatTable table, int field, size_t width, int64_t fallback)
{
    size_t at = field_find(table, field);
    return at ? signed_at(table.buffer, at, width) : fallback;
}

FlatTable flat_table(FlatTable table, int field)
{
    size_t at = field_find(table, field);
    return (FlatTable){table.buffer, at ? follow(table.buffer, at) : 0};
}

FlatVector flat_vector(FlatTable table, int field, size_t width)
{
    size_t at = flat_table(table, field).at;
    size_t count = at ? unsigned_at(table.buffer, at, FLAT_OFFSET_BYTES) : 0;
    if (!count || !is_within(table.buffer, at + FLAT_OFFSET_BYTES, count * width))
        return (FlatVector){table.buffer, 0, 0};
    return (FlatVector){table.buffer, at + FLAT_OFFSET_BYTES, count};
}

Text flat_text(FlatTable table, int field)
{
    FlatVector bytes = flat_vector(table, field, 1);
    return (Text){bytes.count ? table.buffer->bytes.bytes + bytes.at : "", bytes.count};
}

FlatTable flat_table_at(FlatVector tables, size_t index)
{
    size_t at = tables.at + index * FLAT_OFFSET_BYTES;
    return (FlatTable){tables.buffer, index < tables.count ? follow(tables.buffer, at) : 0};
}

Text flat_note(FlatTable table, int field, const char *key)
{
    FlatVector notes = flat_vector(table, field, FLAT_OFFSET_BYTES);
    for (size_t i = 0; i < MIN(notes.count, NOTES_MAX); i++) {
        FlatTable note = flat_table_at(notes, i);
        Text name = flat_text(note, IPC_NOTE_KEY);
        if (name.length == strlen(key) && memcmp(name.bytes, key, name.length) == 0)
            return flat_text(note, IPC_NOTE_VALUE);
    }
    return (Text){"", 0};
}
