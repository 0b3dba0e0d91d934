#include "store/input/binary/pandas.h"

#define UNNAMED_INDEX "__index_level_"

enum {
    NOTE_BYTES_MAX = 8 << 20 /* ample for LIMIT_COLUMNS; parsed, it takes many times that */
};

static const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

bool pandas_refuse_periods(const char *column, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "column \"%s\" holds pandas periods; convert it with to_timestamp()", column);
}

static bool column_describe(FrameColumn *column, const json_t *described, GError **error)
{
    ValueType *type = &column->type;
    const char *numpy_type = member_text(described, "numpy_type");
    const char *zone = member_text(json_object_get(described, "metadata"), "timezone");
    if (g_str_has_prefix(numpy_type, "period["))
        return pandas_refuse_periods(column->name, error);
    column->is_category |= g_str_equal(member_text(described, "pandas_type"), "categorical");
    if (*zone && type->zoned && !type->zone)
        type->zone = zone_find(zone);
    /* fastparquet stores a duration as a time of day. */
    if (g_str_has_prefix(numpy_type, "timedelta") && type->kind == VALUE_CLOCK && type->width == 8)
        type->kind = VALUE_DURATION;
    return true;
}

static bool columns_describe(Frame *frame, const json_t *list, GError **error)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *described = json_array_get(list, i);
        g_hash_table_insert(by_name, (char *)member_text(described, "field_name"), described);
    }
    for (size_t i = 0; i < frame->columns->len; i++) {
        FrameColumn *column = frame_column(frame, i);
        if (!column_describe(column, g_hash_table_lookup(by_name, column->name), error))
            return false;
    }
    return true;
}

/* pandas stores an index such as 2000, 2001, 2002 as its start and step. */
static bool range_find(const json_t *level, int64_t rows, FrameColumn *column)
{
    const char *name = member_text(level, "name");
    json_int_t start = json_integer_value(json_object_get(level, "start"));
    json_int_t step = json_integer_value(json_object_get(level, "step"));
    json_int_t stop = json_integer_value(json_object_get(level, "stop"));
    uint64_t limit = POWERS_OF_TEN[DIGITS_MAX];
    if (!*name || !step || magnitude(start) >= limit || magnitude(stop) >= limit ||
        magnitude(step) >= limit)
        return false;
    /* A program that filters the rows may pass the note on as it was. */
    int64_t count = (stop - start + step - (step > 0 ? 1 : -1)) / step;
    if (rows && count != rows)
        return false;
    *column = (FrameColumn){g_strdup(name), FRAME_RANGE,  {VALUE_SIGNED, .width = sizeof(int64_t)},
                            .start = start, .step = step, .count = count};
    return true;
}

/* Takes the column out of the frame, if it has one of that name from the place @first on. */
static bool column_take(Frame *frame, const char *name, size_t first, FrameColumn *taken)
{
    for (size_t i = first; i < frame->columns->len; i++) {
        FrameColumn *column = frame_column(frame, i);
        if (g_str_equal(column->name, name)) {
            *taken = *column;
            column->name = NULL;
            g_array_remove_index(frame->columns, i);
            return true;
        }
    }
    return false;
}

static bool frame_has_times(const Frame *frame)
{
    for (size_t i = 0; i < frame->columns->len; i++) {
        if (value_type_has_times(&frame_column(frame, i)->type))
            return true;
    }
    return false;
}

static void index_move_first(Frame *frame, const json_t *levels)
{
    size_t moved = 0;
    for (size_t i = 0; i < MIN(json_array_size(levels), LIMIT_KEY_COLUMNS + 1); i++) {
        const json_t *level = json_array_get(levels, i);
        FrameColumn column;
        if (json_is_string(level) ? !column_take(frame, json_string_value(level), moved, &column)
                                  : !range_find(level, frame->rows, &column))
            continue;
        bool is_unnamed = g_str_has_prefix(column.name, UNNAMED_INDEX);
        /* A filter leaves such numbers behind. Without other times, they might be years. */
        if (is_unnamed && json_array_size(levels) == 1 && column.type.kind == VALUE_SIGNED &&
            frame_has_times(frame)) {
            notes_add(frame->notes, "row numbers dropped");
            g_free(column.name);
            continue;
        }
        if (is_unnamed)
            *column.name = '\0';
        g_array_insert_val(frame->columns, moved++, column);
    }
}

bool pandas_note_apply(Frame *frame, Text note, GError **error)
{
    g_autoptr(json_t) root = note.length && note.length <= NOTE_BYTES_MAX
                                 ? json_loadb(note.bytes, note.length, 0, NULL)
                                 : NULL;
    if (!columns_describe(frame, json_object_get(root, "columns"), error))
        return false;
    index_move_first(frame, json_object_get(root, "index_columns"));
    return true;
}
