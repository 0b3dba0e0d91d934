#include "store/input/arrow/slice.h"

#include "store/input/binary/arrays.h"

enum {
    SMALL_DICTIONARY_BYTES = 64 << 10,
};

static bool buffers_are_sound(const ArrowArray *array, const ArrowEncoding *encoding)
{
    int64_t needed = encoding->has_views || encoding->offset_width ? 3 : 2;
    if (array->length < 0 || array->offset < 0)
        return false;
    return encoding->type.kind == VALUE_NULL ||
           (array->n_buffers >= needed && (!array->length || array->buffers[1]));
}

bool arrow_array_is_sound(const ArrowArray *array, const ArrowEncoding *encoding, int64_t rows)
{
    if (array->length < rows)
        return false;
    if (!encoding->index.width)
        return buffers_are_sound(array, encoding);
    return buffers_are_sound(array, &(ArrowEncoding){.type = encoding->index}) &&
           array->dictionary && buffers_are_sound(array->dictionary, encoding);
}

static size_t offset_at(const ArrowArray *array, size_t width, size_t row)
{
    int64_t offset;
    const Values offsets = {{VALUE_SIGNED, .width = width}, .data = array->buffers[1]};
    values_widen(&offsets, array->offset + row, 1, &offset);
    return (size_t)MAX(offset, 0);
}

/* For views, only its validity is of use. */
static Values values_of(const ArrowSlice *slice)
{
    const ArrowArray *array = slice->array;
    size_t offset_width = slice->encoding->offset_width;
    Values values = {slice->encoding->type, array->offset + slice->first, .count = slice->rows};
    if (values.type.kind == VALUE_NULL || !array->length)
        return values;
    values.validity = array->null_count ? array->buffers[0] : NULL;
    values.data = array->buffers[offset_width ? 2 : 1];
    if (offset_width) {
        values.offsets = array->buffers[1];
        values.offset_width = offset_width;
        values.data_bytes = offset_at(array, offset_width, array->length);
    }
    return values;
}

static bool view_read(const ArrowArray *array, size_t row, Text *text)
{
    const char *at = (const char *)array->buffers[1] + (array->offset + row) * sizeof(ArrowView);
    ArrowView view;
    memcpy(&view, at, sizeof view);
    *text = (Text){at + offsetof(ArrowView, prefix), view.length};
    if (view.length <= ARROW_VIEW_INLINE_BYTES)
        return true;
    const int64_t *sizes = array->buffers[array->n_buffers - 1];
    if (view.buffer >= array->n_buffers - 3 ||
        (int64_t)view.offset + view.length > sizes[view.buffer])
        return false;
    text->bytes = (const char *)array->buffers[2 + view.buffer] + view.offset;
    return true;
}

static ArrowSlice dictionary_of(const ArrowSlice *slice)
{
    const ArrowArray *dictionary = slice->array->dictionary;
    return (ArrowSlice){slice->encoding, dictionary, 0, dictionary->length};
}

static Values indexes_of(const ArrowSlice *slice)
{
    const ArrowEncoding encoding = {.type = slice->encoding->index};
    return values_of(&(ArrowSlice){&encoding, slice->array, slice->first, slice->rows});
}

/* The values of some rows one by one, wherever views or indexes say that they are. */
typedef struct {
    Text *texts;
    uint8_t *validity;
} Picked;

static void picked_clear(Picked *picked)
{
    g_free(picked->texts);
    g_free(picked->validity);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Picked, picked_clear)

static bool value_pick(const ArrowSlice *from, const Values *values, size_t index, Text *text)
{
    if (from->encoding->has_views)
        return view_read(from->array, from->first + index, text);
    if (values->type.kind != VALUE_BOOLEAN || values->type.width)
        return values_bytes(values, index, text);
    *text = (Text){&"\0\1"[bit_get(values->data, values->first + index)], 1};
    return true;
}

/* @indexes is NULL for all of @from, in order. */
static bool values_pick(const ArrowSlice *from, const Values *indexes, Picked *picked,
                        ValueFault *fault)
{
    size_t rows = indexes ? indexes->count : from->rows;
    *picked = (Picked){g_new0(Text, rows), g_malloc0(rows / 8 + 1)};
    g_autofree int64_t *places = indexes ? g_new(int64_t, rows) : NULL;
    if (indexes)
        values_widen(indexes, 0, rows, places);
    const Values values = values_of(from);
    for (size_t row = 0; row < rows && values.type.kind != VALUE_NULL; row++) {
        size_t index = indexes ? (size_t)places[row] : row;
        if (indexes && !values_has(indexes, row))
            continue;
        if (index >= from->rows)
            return value_refuse(fault, row, "is not in its dictionary");
        if (!values_has(&values, index))
            continue;
        if (!value_pick(from, &values, index, &picked->texts[row]))
            return value_refuse(fault, row, "is damaged");
        picked->validity[row / 8] |= 1 << row % 8;
    }
    return true;
}

static bool picked_read(const ArrowSlice *from, const Values *indexes, ValuesReader read,
                        Vector *vector, ValueFault *fault)
{
    g_auto(Picked) picked = {0};
    if (!values_pick(from, indexes, &picked, fault))
        return false;
    Values values = {from->encoding->type, .count = indexes ? indexes->count : from->rows,
                     .validity = picked.validity};
    values.type.width += values.type.kind == VALUE_BOOLEAN && !values.type.width;
    size_t width = values.type.width;
    g_autofree char *data = g_malloc0(values.count * width);
    for (size_t row = 0; width && row < values.count; row++)
        if (picked.texts[row].length)
            memcpy(data + row * width, picked.texts[row].bytes, width);
    values.data = data;
    values.texts = width ? NULL : picked.texts;
    return read(&values, vector, 0, fault);
}

static size_t picked_bytes(const ArrowSlice *from, const Values *indexes)
{
    g_auto(Picked) picked = {0};
    values_pick(from, indexes, &picked, &(ValueFault){0});
    size_t bytes = 0;
    for (size_t row = 0; row < (indexes ? indexes->count : from->rows); row++)
        bytes += picked.texts[row].length;
    return bytes;
}

/* These two are for an array that is no indexes. */
static size_t plain_text_bytes(const ArrowSlice *slice)
{
    size_t width = slice->encoding->offset_width;
    if (slice->encoding->has_views)
        return picked_bytes(slice, NULL);
    if (!width || !slice->rows)
        return slice->encoding->type.kind == VALUE_BINARY
                   ? slice->rows * slice->encoding->type.width
                   : 0;
    size_t start = offset_at(slice->array, width, slice->first);
    size_t end = offset_at(slice->array, width, slice->first + slice->rows);
    return end > start ? end - start : 0;
}

static bool plain_read(const ArrowSlice *slice, ValuesReader read, Vector *vector,
                       ValueFault *fault)
{
    if (slice->encoding->has_views)
        return picked_read(slice, NULL, read, vector, fault);
    const Values values = values_of(slice);
    return read(&values, vector, 0, fault);
}

/* Whether it is quicker to convert all of the dictionary than the value of each row. */
static bool has_small_dictionary(const ArrowSlice *slice)
{
    const ArrowSlice dictionary = dictionary_of(slice);
    return dictionary.rows && dictionary.rows <= slice->rows / 2 &&
           plain_text_bytes(&dictionary) <= SMALL_DICTIONARY_BYTES;
}

size_t arrow_slice_text_bytes(const ArrowSlice *slice)
{
    if (!slice->encoding->index.width)
        return plain_text_bytes(slice);
    const ArrowSlice dictionary = dictionary_of(slice);
    const Values indexes = indexes_of(slice);
    return has_small_dictionary(slice) ? plain_text_bytes(&dictionary)
                                       : picked_bytes(&dictionary, &indexes);
}

bool arrow_slice_read(const ArrowSlice *slice, ValuesReader read, Vector *vector, ValueFault *fault)
{
    if (!slice->encoding->index.width)
        return plain_read(slice, read, vector, fault);
    const ArrowSlice dictionary = dictionary_of(slice);
    const Values indexes = indexes_of(slice);
    if (has_small_dictionary(slice)) {
        g_autoptr(Block) cells = block_new(1, dictionary.rows);
        /* An entry that is refused matters only if a row has it, which is found out below. */
        if (plain_read(&dictionary, read, cells->columns, fault))
            return values_look_up(&indexes, cells->columns, dictionary.rows, vector, 0, fault);
    }
    return picked_read(&dictionary, &indexes, read, vector, fault);
}
