#include "store/input/parquet/arrow_note.h"

#include "store/arrow/ipc.h"
#include "store/input/binary/flatbuffer.h"
#include "store/input/binary/pandas.h"

static void column_refine(FrameColumn *column, FlatTable field)
{
    Text name = flat_text(field, IPC_FIELD_NAME);
    if (name.length != strlen(column->name) || memcmp(name.bytes, column->name, name.length) != 0)
        return;
    ValueType *type = &column->type;
    int64_t id = flat_integer(field, IPC_FIELD_TYPE_ID, 1, 0);
    FlatTable details = flat_table(field, IPC_FIELD_TYPE);
    column->is_category = flat_table(field, IPC_FIELD_ENCODING).at;
    if (id == IPC_DURATION && type->kind == VALUE_SIGNED && type->width == sizeof(int64_t)) {
        int64_t unit = flat_integer(details, IPC_TIME_UNIT, 2, IPC_MILLIS);
        *type =
            (ValueType){VALUE_DURATION, type->width, .scale = 3 * (int)CLAMP(unit, 0, IPC_NANOS)};
    }
    if (id != IPC_TIMESTAMP)
        return;
    Text zone = flat_text(details, IPC_TIME_ZONE);
    g_autofree char *zone_name = g_strndup(zone.bytes, zone.length);
    if (type->kind == VALUE_INT96) {
        type->zoned = zone.length;
        type->scale = flat_integer(details, IPC_TIME_UNIT, 2, IPC_SECONDS) == IPC_NANOS ? 9 : 6;
    }
    if (type->zoned && zone.length)
        type->zone = zone_find(zone_name);
}

static bool holds_periods(FlatTable field)
{
    Text name = flat_note(field, IPC_FIELD_NOTES, "ARROW:extension:name");
    return name.length == strlen("pandas.period") &&
           memcmp(name.bytes, "pandas.period", name.length) == 0;
}

bool arrow_note_apply(Frame *frame, Text note, GError **error)
{
    if (!note.length)
        return true;
    g_autofree char *message = g_strndup(note.bytes, note.length);
    gsize size = 0;
    if (strlen(message) > 1)
        g_base64_decode_inplace(message, &size);
    /* Its length comes first and, since Arrow 0.15, a marker before that. */
    size_t start = size >= 8 && memcmp(message, "\xff\xff\xff\xff", 4) == 0 ? 8 : MIN(size, 4);
    FlatBuffer buffer = {.bytes = {message + start, size - start}};
    FlatVector fields = flat_vector(flat_table(flat_root(&buffer), IPC_MESSAGE_HEADER),
                                    IPC_SCHEMA_FIELDS, FLAT_OFFSET_BYTES);
    for (size_t i = 0; fields.count == frame->columns->len && i < fields.count; i++) {
        if (holds_periods(flat_table_at(fields, i)))
            return pandas_refuse_periods(frame_column(frame, i)->name, error);
        column_refine(frame_column(frame, i), flat_table_at(fields, i));
    }
    return true;
}
