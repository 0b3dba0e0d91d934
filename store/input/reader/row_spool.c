/* Full blocks go to a scratch file as their vectors lie in memory. The last one stays here. */
#include "store/input/reader/row_spool.h"

#include "store/input/split/faults.h"

struct RowSpool {
    char *name, *directory;
    GArray *columns; /* of TypedColumn, whose names it owns */
    Payload file;
    Block *block;
    size_t cells, row_bytes; /* of the row being added */
    size_t block_bytes;
    int64_t rows;
    TypedInput input;
};

typedef struct {
    Source source;
    const RowSpool *spool;
    int64_t offset;
    bool ended;
} Replay;

static void column_clear(void *column)
{
    g_free((char *)((TypedColumn *)column)->name);
}

RowSpool *row_spool_new(const char *name, const char *scratch_directory)
{
    RowSpool *spool = g_new(RowSpool, 1);
    *spool = (RowSpool){.name = g_strdup(name),
                        .directory = g_strdup(scratch_directory),
                        .columns = g_array_new(false, false, sizeof(TypedColumn))};
    g_array_set_clear_func(spool->columns, column_clear);
    return spool;
}

void row_spool_free(RowSpool *spool)
{
    g_free(spool->name);
    g_free(spool->directory);
    g_array_unref(spool->columns);
    payload_clear(&spool->file);
    g_clear_pointer(&spool->block, block_unref);
    g_free(spool);
}

void row_spool_add_column(RowSpool *spool, const char *name, ColumnHint hint)
{
    TypedColumn column = {.name = g_strdup(name), .hint = hint};
    g_array_append_val(spool->columns, column);
}

void row_spool_add_cell(RowSpool *spool, const char *text, size_t length)
{
    size_t count = spool->columns->len, column = spool->cells++;
    if (!spool->block)
        spool->block = block_new(count, block_row_limit(count));
    spool->row_bytes += length + 1;
    length = spool->row_bytes > LIMIT_ROW_BYTES ? 0 : length;
    bool number =
        length && hint_is_numeric(g_array_index(spool->columns, TypedColumn, column).hint);
    vector_set(&spool->block->columns[column], spool->block->rows,
               number ? cell_parse(text, length) : cell_of_text(text, length));
}

static bool write_block(RowSpool *spool, GError **error)
{
    g_autoptr(Block) block = g_steal_pointer(&spool->block);
    Payload *file = &spool->file;
    size_t rows = block->rows;
    spool->block_bytes = 0;
    bool written = (file->owned || payload_open_scratch(file, spool->directory, error)) &&
                   payload_append(file, &rows, sizeof rows, error);
    for (size_t i = 0; written && i < block->count; i++) {
        const Vector *vector = &block->columns[i];
        written =
            payload_append(file, &vector->text_bytes, sizeof vector->text_bytes, error) &&
            payload_append(file, vector->values, rows * sizeof *vector->values, error) &&
            payload_append(file, vector->forms, rows, error) &&
            (!vector->text_bytes || payload_append(file, vector->text, vector->text_bytes, error));
    }
    return written;
}

bool row_spool_end_row(RowSpool *spool, GError **error)
{
    spool->rows++;
    if (spool->row_bytes > LIMIT_ROW_BYTES)
        return refuse(error, spool->name, spool->rows, "the row is longer than the limit of %d MiB",
                      LIMIT_ROW_BYTES >> 20);
    spool->block->times[spool->block->rows++] = 0;
    spool->block_bytes += spool->row_bytes;
    spool->cells = spool->row_bytes = 0;
    return (spool->block->rows < spool->block->capacity && spool->block_bytes < BLOCK_BYTES) ||
           write_block(spool, error);
}

static bool replay_read(Replay *replay, void *bytes, size_t size, GError **error)
{
    replay->offset += (int64_t)size;
    return payload_read(&replay->spool->file, replay->offset - (int64_t)size, bytes, size, error) >=
           0;
}

static bool replay_next(Source *source, Block **next, GError **error)
{
    Replay *replay = (Replay *)source;
    const RowSpool *spool = replay->spool;
    if (replay->offset == spool->file.size) {
        *next = replay->ended || !spool->block ? NULL : block_ref(spool->block);
        replay->ended = true;
        return true;
    }
    size_t rows;
    if (!replay_read(replay, &rows, sizeof rows, error))
        return false;
    g_autoptr(Block) block = block_new(spool->columns->len, rows);
    block->rows = rows;
    for (size_t i = 0; i < block->count; i++) {
        Vector *vector = &block->columns[i];
        size_t bytes;
        if (!replay_read(replay, &bytes, sizeof bytes, error) ||
            !replay_read(replay, vector->values, rows * sizeof *vector->values, error) ||
            !replay_read(replay, vector->forms, rows, error) ||
            (bytes && !replay_read(replay, vector_grow_text(vector, bytes), bytes, error)))
            return false;
        vector->text_bytes = bytes;
    }
    *next = g_steal_pointer(&block);
    return true;
}

static void replay_free(Source *source)
{
    g_free(source);
}

static Source *replay_open(void *spool, G_GNUC_UNUSED GError **error)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.source = {.next = replay_next, .free = replay_free}, .spool = spool};
    return &replay->source;
}

Source *row_spool_open(void *data, const ReadContext *context, GError **error)
{
    RowSpool *spool = data;
    spool->input = (TypedInput){.name = spool->name,
                                .count = spool->columns->len,
                                .columns = (const TypedColumn *)spool->columns->data,
                                .open = replay_open,
                                .data = spool};
    return typed_open(&spool->input, context, error);
}
