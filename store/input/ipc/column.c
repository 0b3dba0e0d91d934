#include "store/input/ipc/column.h"

#include "store/arrow/build.h"
#include "store/input/binary/arrays.h"

enum {
    AHEAD_BYTES = 64 << 10,
    TEXT_BYTES_MAX = 1 << 30, /* far more than is ever read at once */
};

static void bytes_clear(IpcBytes *bytes)
{
    if (bytes->bytes)
        g_atomic_rc_box_release(bytes->bytes);
    *bytes = (IpcBytes){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IpcBytes, bytes_clear)

/* Returns the new bytes. The old ones may be lent, so they are copied rather than reallocated. */
static char *bytes_grow(IpcBytes *bytes, size_t more)
{
    if (!bytes->bytes || more > bytes->capacity - bytes->size) {
        IpcBytes larger = {NULL, bytes->size, bytes->size + MAX(more, bytes->size / 2) + 1};
        larger.bytes = g_atomic_rc_box_alloc(larger.capacity);
        if (bytes->bytes)
            memcpy(larger.bytes, bytes->bytes, bytes->size);
        bytes_clear(bytes);
        *bytes = larger;
    }
    bytes->size += more;
    return bytes->bytes + bytes->size - more;
}

void ipc_column_clear(IpcColumn *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(column->buffers); i++)
        bytes_clear(&column->buffers[i]);
    *column = (IpcColumn){0};
}

/* Adds @rows bits to the @held ones. Where either side has none, they are all set. */
static bool bits_append(IpcBytes *bits, size_t held, const IpcSpan *span, int64_t first,
                        size_t rows, GError **error)
{
    size_t skipped = first % 8, size = (skipped + rows + 7) / 8, all = (held + rows + 7) / 8;
    g_autofree uint8_t *read = memset(g_malloc(size + 1), UINT8_MAX, size);
    if (span && rows && !ipc_span_read(span, first / 8, size, read, error))
        return false;
    /* The last byte may be lent. */
    g_auto(IpcBytes) old = *bits;
    *bits = (IpcBytes){0};
    uint8_t *out = memset(bytes_grow(bits, all), UINT8_MAX, all);
    if (old.bytes)
        memcpy(out, old.bytes, old.size);
    if (!skipped && !held) {
        memcpy(out, read, all);
        return true;
    }
    for (size_t i = 0, at = held; i < rows; i++, at++)
        out[at / 8] = (out[at / 8] & ~(1 << at % 8)) | bit_get(read, skipped + i) << at % 8;
    return true;
}

/* Reads the @count offsets from @first on. */
static bool offsets_read(const IpcArray *array, int64_t first, size_t count, int64_t *offsets,
                         GError **error)
{
    size_t width = array->encoding.offset_width;
    g_autofree char *stored = g_malloc(count * width);
    if (!ipc_span_read(&array->spans[1], first * (int64_t)width, count * width, stored, error))
        return false;
    values_widen(&(Values){{VALUE_SIGNED, .width = width}, .data = stored}, 0, count, offsets);
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] < (i ? offsets[i - 1] : 0) || offsets[i] > array->spans[2].size)
            return ipc_refuse_damaged("a value lies outside its buffer", error);
    }
    return true;
}

/* Those of nulls, which may hold anything, come back empty. */
static ArrowView *views_read(const IpcArray *array, int64_t first, size_t rows, GError **error)
{
    g_autofree ArrowView *views = g_new(ArrowView, rows);
    g_auto(IpcBytes) validity = {0};
    if (!ipc_span_read(&array->spans[1], first * (int64_t)sizeof *views, rows * sizeof *views,
                       views, error) ||
        (array->has_nulls && !bits_append(&validity, 0, array->spans, first, rows, error)))
        return NULL;
    for (size_t i = 0; i < rows; i++) {
        ArrowView *view = &views[i];
        if (array->has_nulls && !bit_get((uint8_t *)validity.bytes, i))
            view->length = 0;
        if (view->length > ARROW_VIEW_INLINE_BYTES &&
            (view->buffer >= array->span_count - 2 ||
             (int64_t)view->offset + view->length > array->spans[2 + view->buffer].size)) {
            ipc_refuse_damaged("a value lies outside its buffer", error);
            return NULL;
        }
    }
    return g_steal_pointer(&views);
}

bool ipc_array_measure(const IpcArray *array, int64_t first, size_t rows, size_t *bytes,
                       GError **error)
{
    const ArrowEncoding *encoding = &array->encoding;
    bool varies = encoding->offset_width || encoding->has_views;
    *bytes = rows * (varies ? sizeof(int64_t) : MAX(encoding->type.width, 1));
    if (!varies || !rows)
        return true;
    if (encoding->has_views) {
        g_autofree ArrowView *views = views_read(array, first, rows, error);
        for (size_t i = 0; views && i < rows; i++)
            *bytes += views[i].length;
        return views;
    }
    int64_t start, end;
    if (!offsets_read(array, first, 1, &start, error) ||
        !offsets_read(array, first + (int64_t)rows, 1, &end, error))
        return false;
    *bytes += CLAMP(end - start, 0, TEXT_BYTES_MAX);
    return true;
}

/* Returns where the ends of the new rows go. */
static int64_t *ends_grow(IpcColumn *column, size_t rows)
{
    IpcBytes *offsets = &column->buffers[1];
    size_t zero = offsets->size ? 0 : 1;
    int64_t *added = (void *)bytes_grow(offsets, (zero + rows) * sizeof *added);
    if (zero)
        *added = 0;
    return added + zero;
}

static bool texts_append(IpcColumn *column, const IpcArray *array, int64_t first, size_t rows,
                         GError **error)
{
    g_autofree int64_t *offsets = g_new(int64_t, rows + 1);
    if (!offsets_read(array, first, rows + 1, offsets, error))
        return false;
    IpcBytes *data = &column->buffers[2];
    int64_t *ends = ends_grow(column, rows);
    for (size_t i = 0; i < rows; i++)
        ends[i] = (int64_t)data->size + offsets[i + 1] - offsets[0];
    size_t size = offsets[rows] - offsets[0];
    return ipc_span_read(&array->spans[2], offsets[0], size, bytes_grow(data, size), error);
}

/* Part of a buffer of data. Views mostly run through those in order, but not after a sort. */
typedef struct {
    const IpcSpan *span;
    int64_t start, end;
    char bytes[AHEAD_BYTES];
} ReadAhead;

static bool ahead_copy(ReadAhead *ahead, const IpcSpan *span, const ArrowView *view, char *out,
                       GError **error)
{
    int64_t start = view->offset, end = start + view->length;
    if (view->length > AHEAD_BYTES)
        return ipc_span_read(span, start, view->length, out, error);
    if (span != ahead->span || start < ahead->start || end > ahead->end) {
        bool runs_on = span == ahead->span && start >= ahead->start && start <= ahead->end;
        ahead->span = span;
        ahead->start = start;
        ahead->end = runs_on ? MIN(start + AHEAD_BYTES, span->size) : end;
        if (!ipc_span_read(span, start, ahead->end - start, ahead->bytes, error))
            return false;
    }
    memcpy(out, ahead->bytes + (start - ahead->start), view->length);
    return true;
}

static bool views_append(IpcColumn *column, const IpcArray *array, int64_t first, size_t rows,
                         GError **error)
{
    g_autofree ArrowView *views = views_read(array, first, rows, error);
    if (!views)
        return false;
    IpcBytes *data = &column->buffers[2];
    int64_t *ends = ends_grow(column, rows);
    size_t size = 0;
    for (size_t i = 0; i < rows; i++)
        ends[i] = (int64_t)(data->size + (size += views[i].length));
    char *out = bytes_grow(data, size);
    g_autofree ReadAhead *ahead = g_new(ReadAhead, 1);
    ahead->span = NULL;
    for (const ArrowView *view = views; view < views + rows; out += view++->length) {
        if (view->length <= ARROW_VIEW_INLINE_BYTES)
            memcpy(out, (const char *)view + offsetof(ArrowView, prefix), view->length);
        else if (!ahead_copy(ahead, &array->spans[2 + view->buffer], view, out, error))
            return false;
    }
    return true;
}

bool ipc_column_append(IpcColumn *column, const IpcArray *array, int64_t first, size_t rows,
                       GError **error)
{
    const ArrowEncoding *encoding = &array->encoding;
    size_t held = column->rows, width = encoding->type.width;
    column->rows += (int64_t)rows;
    if (!array->span_count || !rows)
        return true;
    column->has_nulls |= array->has_nulls;
    if (column->has_nulls &&
        !bits_append(column->buffers, held, array->has_nulls ? array->spans : NULL, first, rows,
                     error))
        return false;
    if (encoding->offset_width || encoding->has_views)
        return (encoding->has_views ? views_append : texts_append)(column, array, first, rows,
                                                                   error);
    if (!width)
        return bits_append(&column->buffers[1], held, &array->spans[1], first, rows, error);
    return ipc_span_read(&array->spans[1], first * (int64_t)width, rows * width,
                         bytes_grow(&column->buffers[1], rows * width), error);
}

void ipc_column_lend(const IpcColumn *column, ArrowArray *array)
{
    arrow_array_init(array, column->rows, G_N_ELEMENTS(column->buffers), 0);
    array->null_count = column->has_nulls ? -1 : 0; /* not counted */
    for (size_t i = 0; i < G_N_ELEMENTS(column->buffers); i++) {
        char *bytes = column->buffers[i].bytes;
        array->buffers[i] = bytes;
        if (bytes)
            arrow_array_hold(array, g_atomic_rc_box_acquire(bytes), g_atomic_rc_box_release);
    }
}
