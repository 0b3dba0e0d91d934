#include "store/input/binary/frame.h"

#include "store/input/reader/typed.h"

/* An open frame. The rules look at its first rows ahead, and those are not decoded twice. */
typedef struct {
    TypedInput input;
    Frame *frame;
    TypedColumn *columns;
    TimeFormat *formats;
    Source *rows;
    int64_t rows_read;
    int openings;
    GQueue sampled;
} OpenFrame;

/* One opening of it. There is one at a time. */
typedef struct {
    Source source;
    OpenFrame *open;
} Opening;

static void column_clear(void *column)
{
    g_free(((FrameColumn *)column)->name);
}

Frame *frame_new(const char *name)
{
    Frame *frame = g_new(Frame, 1);
    *frame = (Frame){.name = g_strdup(name),
                     .columns = g_array_new(false, false, sizeof(FrameColumn)),
                     .notes = g_string_new(NULL)};
    g_array_set_clear_func(frame->columns, column_clear);
    return frame;
}

void frame_free(Frame *frame)
{
    if (frame->free_data)
        frame->free_data(frame->data);
    g_array_unref(frame->columns);
    g_string_free(frame->notes, true);
    g_free(frame->name);
    g_free(frame);
}

FrameColumn *frame_add(Frame *frame, const char *name, ValueType type)
{
    FrameColumn column = {g_strdup(name), (int)frame->columns->len, .type = type};
    g_array_append_val(frame->columns, column);
    return frame_column(frame, column.field);
}

static void range_fill(const FrameColumn *column, int64_t first, size_t rows, Vector *vector)
{
    for (size_t row = 0; row < rows; row++) {
        int64_t index = first + (int64_t)row;
        vector->values[row] = index < column->count ? column->start + index * column->step : 0;
        vector->forms[row] = index < column->count ? FORM_INTEGER : FORM_EMPTY;
    }
}

static bool opening_next(Source *source, Block **block, GError **error)
{
    OpenFrame *open = ((Opening *)source)->open;
    if (open->openings > 1 && (*block = g_queue_pop_head(&open->sampled)))
        return true;
    if (!open->rows)
        return true;
    if (!source_next(open->rows, block, error))
        return false;
    if (!*block) {
        g_clear_pointer(&open->rows, source_free);
        return true;
    }
    for (size_t i = 0; i < (*block)->count; i++) {
        const FrameColumn *column = frame_column(open->frame, i);
        if (column->field == FRAME_RANGE)
            range_fill(column, open->rows_read, (*block)->rows, &(*block)->columns[i]);
    }
    open->rows_read += (int64_t)(*block)->rows;
    if (open->openings == 1)
        g_queue_push_tail(&open->sampled, block_ref(*block));
    return true;
}

static void opening_free(Source *source)
{
    g_free(source);
}

static void rows_close(OpenFrame *open)
{
    g_queue_clear_full(&open->sampled, (GDestroyNotify)block_unref);
    g_clear_pointer(&open->rows, source_free);
    open->rows_read = 0;
}

static Source *opening_new(void *data, GError **error)
{
    OpenFrame *open = data;
    if (++open->openings != 2) {
        rows_close(open);
        if (!(open->rows = open->frame->open(open->frame->data, error)))
            return NULL;
    }
    Opening *opening = g_new(Opening, 1);
    *opening = (Opening){{.next = opening_next, .free = opening_free}, open};
    return &opening->source;
}

static void open_frame_free(void *data)
{
    OpenFrame *open = data;
    rows_close(open);
    frame_free(open->frame);
    g_free(open->columns);
    g_free(open->formats);
    g_free(open);
}

static ColumnHint hint_of(BinaryKind kind)
{
    switch (kind) {
    case VALUE_NULL:
        return HINT_NONE;
    case VALUE_BOOLEAN:
        return HINT_BOOLEAN;
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return HINT_INTEGER;
    case VALUE_FLOAT:
    case VALUE_DECIMAL:
    case VALUE_DURATION:
    case VALUE_INTERVAL:
        return HINT_NUMBER;
    case VALUE_CLOCK:
    case VALUE_DATE:
    case VALUE_TIMESTAMP:
    case VALUE_INT96:
        return HINT_TIME;
    default:
        return HINT_TEXT;
    }
}

static const char *origin_of(const FrameColumn *column)
{
    const ValueType *type = &column->type;
    if (type->kind == VALUE_DURATION)
        return g_intern_string("duration");
    int bits = type->precision ?: 8 * (int)type->width;
    g_autofree char *origin = column->is_category ? g_strdup("category")
                              : type->kind == VALUE_DECIMAL
                                  ? g_strdup_printf("decimal(%d,%d)", type->precision, type->scale)
                              : type->kind == VALUE_UNSIGNED ? g_strdup_printf("uint%d", bits)
                              : type->kind == VALUE_SIGNED && bits < 64
                                  ? g_strdup_printf("int%d", bits)
                              : type->kind == VALUE_FLOAT && bits < 64 ? g_strdup("float32")
                                                                       : NULL;
    return g_intern_string(origin);
}

Source *frame_open(Frame *frame, const ReadContext *context, GError **error)
{
    size_t count = frame->columns->len;
    OpenFrame *open = g_new(OpenFrame, 1);
    *open = (OpenFrame){.frame = frame,
                        .columns = g_new(TypedColumn, count + 1),
                        .formats = g_new(TimeFormat, count + 1)};
    for (size_t i = 0; i < count; i++) {
        const FrameColumn *column = frame_column(frame, i);
        open->columns[i] = (TypedColumn){
            .name = column->name, .hint = hint_of(column->type.kind), .origin = origin_of(column)};
        if (value_type_has_times(&column->type)) {
            open->formats[i] = value_type_time_format(&column->type);
            open->columns[i].ticks = &open->formats[i];
            open->columns[i].may_be_dates = true;
        }
    }
    open->input = (TypedInput){.name = frame->name,
                               .count = count,
                               .columns = open->columns,
                               .open = opening_new,
                               .data = open,
                               .is_text_checked = true,
                               .format = frame->notes->str,
                               .free_data = open_frame_free};
    Source *source = typed_open(&open->input, context, error);
    if (!source)
        open_frame_free(open);
    return source;
}
