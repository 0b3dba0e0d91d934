#include "store/input/arrow/batches.h"

#include "store/arrow/build.h"
#include "store/base/problems.h"
#include "store/input/arrow/slice.h"
#include "store/input/binary/pandas.h"
#include "store/table/source_map.h"

/* The data of a Frame. */
typedef struct {
    const Frame *frame;
    ArrowBatches batches;
    size_t count;
    ArrowEncoding *encodings; /* by field */
} Input;

/* Some rows of a batch, which is counted by reference. */
typedef struct {
    ArrowArray *batch;
    size_t first, rows;
    int64_t line;
} Piece;

typedef struct {
    Source source;
    const Input *input;
    Piece left; /* of the current batch */
    SourceMap *ahead;
} Rows;

static void batch_unref(ArrowArray *batch)
{
    g_atomic_rc_box_release_full(batch, (GDestroyNotify)arrow_array_clear);
}

static ArrowSlice piece_slice(const Input *input, const Piece *piece, size_t field)
{
    return (ArrowSlice){&input->encodings[field], piece->batch->children[field],
                        piece->batch->offset + piece->first, piece->rows};
}

static bool batch_check(const Input *input, const ArrowArray *batch, GError **error)
{
    bool is_sound =
        batch->n_children == (int64_t)input->count && batch->length >= 0 && batch->offset >= 0;
    for (size_t i = 0; is_sound && i < input->count; i++)
        is_sound = arrow_array_is_sound(batch->children[i], &input->encodings[i],
                                        batch->offset + batch->length);
    if (!is_sound)
        return fail(error, ERROR_REFUSED, "%s: a batch of rows does not fit the schema",
                    input->frame->name);
    return !batch->null_count || !batch->n_buffers || !batch->buffers[0] ||
           fail(error, ERROR_REFUSED, "%s: whole rows are null; leave them out",
                input->frame->name);
}

/* Leaves no rows only at the end. */
static bool rows_advance(Rows *rows, GError **error)
{
    const ArrowBatches *batches = &rows->input->batches;
    Piece *left = &rows->left;
    while (!left->rows) {
        g_clear_pointer(&left->batch, batch_unref);
        left->batch = g_atomic_rc_box_new0(ArrowArray);
        if (!cancel_check(error) || !batches->next(batches->data, left->batch, error))
            return false;
        if (!left->batch->release)
            return true;
        if (!batch_check(rows->input, left->batch, error))
            return false;
        left->first = 0;
        left->rows = left->batch->length;
    }
    return true;
}

/* Shortens @piece until its text suits a block. */
static bool piece_fit(const Input *input, Piece *piece, GError **error)
{
    for (;;) {
        size_t bytes = 0;
        for (size_t i = 0; i < input->count; i++) {
            const ArrowSlice slice = piece_slice(input, piece, i);
            bytes += MIN(arrow_slice_text_bytes(&slice), (size_t)UINT32_MAX);
        }
        if (bytes <= BLOCK_BYTES || piece->rows == 1)
            return bytes <= LIMIT_ROW_BYTES ||
                   fail(error, ERROR_REFUSED,
                        "%s:%" G_GINT64_FORMAT ": the row is longer than the limit of %d MiB",
                        input->frame->name, piece->line, LIMIT_ROW_BYTES >> 20);
        piece->rows = MAX(piece->rows * (BLOCK_BYTES / 8 * 7) / bytes, 1);
    }
}

static bool rows_reserve(Source *source, void **reserved, GError **error)
{
    Rows *rows = (Rows *)source;
    if (!rows_advance(rows, error))
        return false;
    Piece piece = rows->left;
    if (!piece.rows)
        return true;
    piece.rows = MIN(piece.rows, block_row_limit(rows->input->count - !!rows->input->count));
    if (!piece_fit(rows->input, &piece, error))
        return false;
    rows->left.first += piece.rows;
    rows->left.rows -= piece.rows;
    rows->left.line += (int64_t)piece.rows;
    piece.batch = g_atomic_rc_box_acquire(piece.batch);
    *reserved = g_memdup2(&piece, sizeof piece);
    return true;
}

static Block *rows_make(const Source *source, const void *reserved, GError **error)
{
    const Input *input = ((const Rows *)source)->input;
    const Piece *piece = reserved;
    g_autoptr(Block) block = block_new(input->frame->columns->len, piece->rows);
    for (size_t i = 0; i < block->count; i++) {
        const FrameColumn *column = frame_column(input->frame, i);
        if (column->field == FRAME_RANGE)
            continue;
        const ArrowSlice slice = piece_slice(input, piece, column->field);
        ValueFault fault;
        if (!arrow_slice_read(&slice, frame_column_reader(column), &block->columns[i], &fault)) {
            g_auto(Problems) problems = {0};
            problems_add(&problems, piece->line + (int64_t)fault.index, column->name,
                         "the value %s", fault.reason);
            problems_check(&problems, ERROR_REFUSED, input->frame->name, error);
            return NULL;
        }
    }
    block->rows = piece->rows;
    return g_steal_pointer(&block);
}

static void piece_free(void *piece)
{
    batch_unref(((Piece *)piece)->batch);
    g_free(piece);
}

static bool rows_next(Source *source, Block **block, GError **error)
{
    void *next = NULL;
    bool is_read = source_map_next(((Rows *)source)->ahead, &next, error);
    *block = next;
    return is_read;
}

static void rows_free(Source *source)
{
    Rows *rows = (Rows *)source;
    source_map_free(rows->ahead);
    g_clear_pointer(&rows->left.batch, batch_unref);
    g_free(rows);
}

static Source *rows_open(void *data, G_GNUC_UNUSED GError **error)
{
    const Input *input = data;
    input->batches.rewind(input->batches.data);
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){
        .source = {.next = rows_next,
                   .reserve = rows_reserve,
                   .make = rows_make,
                   .release = piece_free,
                   .free = rows_free},
        .input = input,
        .left.line = 1,
        .ahead = source_map_blocks(&rows->source),
    };
    return &rows->source;
}

static void input_free(void *data)
{
    Input *input = data;
    if (input->batches.free_data)
        input->batches.free_data(input->batches.data);
    g_free(input->encodings);
    g_free(input);
}

static bool columns_add(Frame *frame, Input *input, const ArrowSchema *schema, GError **error)
{
    if (!g_str_equal(schema->format, "+s"))
        return fail(error, ERROR_REFUSED, "this is a single column, and not a table");
    if (schema->n_children > LIMIT_COLUMNS + 1)
        return fail(error, ERROR_REFUSED, "there are more columns than the limit of %d",
                    LIMIT_COLUMNS);
    input->count = schema->n_children;
    input->encodings = g_new(ArrowEncoding, input->count);
    for (size_t i = 0; i < input->count; i++) {
        const ArrowSchema *column = schema->children[i];
        if (!arrow_encoding_read(column, &input->encodings[i], error))
            return false;
        frame_add(frame, column->name ?: "", input->encodings[i].type)->is_category =
            column->dictionary;
    }
    Text note;
    note.bytes = arrow_schema_metadata(schema, "pandas", &note.length);
    return pandas_note_apply(frame, note, error);
}

Frame *arrow_frame_new(const char *name, const char *format, const ArrowSchema *schema,
                       ArrowBatches batches, GError **error)
{
    g_autoptr(Frame) frame = frame_new(name);
    frame->data = g_memdup2(&(Input){frame, .batches = batches}, sizeof(Input));
    frame->free_data = input_free;
    frame->open = rows_open;
    frame->rows = batches.rows;
    notes_add(frame->notes, "%s", format);
    if (columns_add(frame, frame->data, schema, error))
        return g_steal_pointer(&frame);
    g_prefix_error(error, "%s: ", name);
    return NULL;
}
