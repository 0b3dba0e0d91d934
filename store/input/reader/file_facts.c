#include "store/input/reader/file_facts.h"

/* Of the titles, and of the last line. */
enum {
    READ_BYTES = 64 << 10
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static bool read_titles(FileFacts *facts, const Payload *payload, const Layout *layout,
                        GError **error)
{
    int64_t lines = (layout->header_line ?: layout->data_line) - 1;
    if (lines < 1)
        return true;
    int64_t start = payload_text_start(payload);
    size_t size = CLAMP(layout->data_offset - start, 0, READ_BYTES), end = 0;
    g_autofree char *text = g_malloc0(size + 1);
    if (payload_read(payload, start, text, size, error) < 0)
        return false;
    for (; end < size && lines; end++)
        lines -= is_line_end(text[end]) && !(text[end] == '\r' && text[end + 1] == '\n');
    facts->titles = g_utf8_make_valid(text, (gssize)end);
    return true;
}

/* The column of the last field of the last line. With `short_rows = pad`, that may be any. */
static bool find_open_column(FileFacts *facts, const Payload *payload, const Layout *layout,
                             GError **error)
{
    int64_t start = MAX(payload->size - READ_BYTES, layout->data_offset);
    g_autofree char *text = g_malloc(READ_BYTES);
    ssize_t at = payload_read(payload, start, text, payload->size - start, error);
    if (at < 0)
        return false;
    while (at && !is_line_end(text[at - 1]))
        at--;
    if (!at && start > layout->data_offset)
        return true;

    Cutter cutter = {payload, layout->dialect, start + at, layout->data_line, 0};
    g_auto(RowText) line = {0};
    g_auto(Fields) fields = {0};
    if (!cutter_next(&cutter, 1, &line, error) ||
        !fields_split(&fields, &line, &layout->dialect, error))
        return false;
    for (size_t i = 0; fields.row_count && i < layout->count; i++)
        if (layout->columns[i].field + 1 == fields.rows[0].count)
            facts->open_column = g_strdup(layout->columns[i].name);
    return true;
}

bool file_facts_read(FileFacts *facts, const DelimitedText *table, const Layout *layout,
                     bool ends_with_row, GError **error)
{
    const Payload *payload = &table->payload;
    facts->size_bytes = table->saved_bytes;
    facts->grown = table->first_new_line > 0;
    facts->shortened |= table->growth && growth_is_shortened(table->growth);
    facts->was_finished = table->growth && table->growth->earlier.shape.is_finished;
    if (!read_titles(facts, payload, layout, error) ||
        payload_read(payload, payload->size - 1, &facts->last_byte, 1, error) < 0)
        return false;
    facts->unfinished = !is_line_end(facts->last_byte);
    bool is_open = facts->unfinished && ends_with_row && facts->last_byte != '"';
    return !is_open || find_open_column(facts, payload, layout, error);
}
