/* Checks the whole footer and finds the columns, before any page is read. */
#include "store/input/parquet/parquet.h"

#include "store/input/binary/pandas.h"
#include "store/input/parquet/annotation.h"
#include "store/input/parquet/arrow_note.h"
#include "store/input/parquet/scan.h"

typedef struct {
    Payload payload;
    Footer footer;
    const Frame *frame;
    const char *scratch_directory;
} ParquetFile;

static void file_free(void *data)
{
    ParquetFile *file = data;
    footer_clear(&file->footer);
    payload_clear(&file->payload);
    g_free(file);
}

static Source *file_scan(void *data, G_GNUC_UNUSED GError **error)
{
    const ParquetFile *file = data;
    return scan_open(file->payload.fd, &file->footer, file->frame, file->scratch_directory);
}

static bool columns_add(Frame *frame, const Footer *footer, GError **error)
{
    for (size_t i = 0; i < footer->leaf_count; i++) {
        const Leaf *leaf = &footer->leaves[i];
        ValueType type;
        if (leaf->nested)
            return fail(error, ERROR_REFUSED,
                        "column \"%.*s\" is nested (a list, a map or a struct); flatten it, or "
                        "leave it out",
                        (int)leaf->top_length, leaf->path);
        if (!annotation_read(footer, leaf, &type, error))
            return false;
        frame_add(frame, leaf->path, type);
    }
    return true;
}

static bool rows_count(Frame *frame, const Footer *footer, int64_t saved_bytes, GError **error)
{
    g_autofree ColumnChunk *chunks = g_new(ColumnChunk, footer->leaf_count);
    for (Wire groups = thrift_elements(footer->file.at[FILE_GROUPS]); groups.at < groups.end;) {
        int64_t rows;
        if (!footer_next_group(footer, &groups, chunks, &rows, error) ||
            !packed_rows_add(&frame->rows, rows, footer->leaf_count, saved_bytes, error))
            return false;
    }
    return frame->rows == footer->file.at[FILE_ROWS].number ||
           fail(error, ERROR_REFUSED, "its footer is damaged: its counts of rows disagree");
}

static bool frame_describe(Frame *frame, ParquetFile *file, int64_t saved_bytes, GError **error)
{
    Footer *footer = &file->footer;
    if (!footer_read(footer, file->payload.fd, file->payload.size, error) ||
        !columns_add(frame, footer, error) || !rows_count(frame, footer, saved_bytes, error))
        return false;
    return arrow_note_apply(frame, footer_find_note(footer, "ARROW:schema"), error) &&
           pandas_note_apply(frame, footer_find_note(footer, "pandas"), error) &&
           ((frame->rows && frame->columns->len) || fail(error, ERROR_NO_ROWS, "it has no rows"));
}

Source *parquet_open(const Archive *archive, Payload *payload, const ReadContext *context,
                     GError **error)
{
    g_autoptr(Frame) frame = frame_new(archive->name);
    ParquetFile *file = frame->data = g_new(ParquetFile, 1);
    *file = (ParquetFile){payload_steal(payload), .frame = frame,
                          .scratch_directory = archive->scratch_directory};
    frame->open = file_scan;
    frame->free_data = file_free;
    notes_add(frame->notes, "Parquet");
    if (frame_describe(frame, file, archive->outer_size, error))
        return frame_open(g_steal_pointer(&frame), context, error);
    g_prefix_error(error, "%s: ", archive->name);
    return NULL;
}
