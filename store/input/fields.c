/*
 * The two splitters. libcsv's traps: only its strict mode notices text after a closing quote, but
 * that mode also stops at a quote inside an unquoted field; it reports CR LF as two rows; and it
 * grows a field in small steps unless told otherwise.
 */
#include "store/input/fields.h"

#include <csv.h>

enum {
    LIBCSV_STEP_BYTES = 16 << 10
};

void fields_clear(Fields *fields)
{
    g_free(fields->ends);
    g_free(fields->rows);
    if (fields->unescaped)
        g_string_free(fields->unescaped, true);
    *fields = (Fields){0};
}

static void fields_reset(Fields *fields, const Stretch *stretch, const Dialect *dialect)
{
    if (fields->end_capacity <= stretch->size) {
        fields->end_capacity = stretch->size + stretch->size / 8 + 1;
        g_free(fields->ends);
        fields->ends = g_new(uint32_t, fields->end_capacity);
    }
    /* The direct splitter first takes the LF of CR LF for a row, and writes one entry ahead. */
    if (fields->row_capacity <= 2 * stretch->rows) {
        fields->row_capacity = 2 * stretch->rows + 1;
        fields->rows = g_renew(Row, fields->rows, fields->row_capacity);
    }
    fields->ends[0] = UINT32_MAX;
    fields->row_count = 0;
    fields->text = stretch->text;
    fields->quoting = dialect->quoting;
}

/* Turns rows whose `count` is the index of their last end into real ones. */
static void finish_rows(Fields *fields, size_t line_ends, int64_t line)
{
    uint32_t first = 0;
    for (size_t i = 0; i < line_ends; i++) {
        uint32_t last = fields->rows[i].count;
        const char *end = fields->text + fields->ends[last];
        if (!(i > 0 && end[0] == '\n' && end[-1] == '\r'))
            fields->rows[fields->row_count++] = (Row){first, last - first, line++};
        first = last;
    }
}

bool fields_split_directly(Fields *fields, const Stretch *stretch, const Dialect *dialect)
{
    fields_reset(fields, stretch, dialect);
    QuoteScan scan = {.text = stretch->text, .separator = dialect->separator};
    uint32_t *ends = fields->ends, count = 0;
    Row *row = fields->rows;
    uint64_t after_break = 1, after_closing = 0;
    for (size_t at = 0; at < stretch->size; at += WINDOW_BYTES) {
        const char *window = scan.text + at;
        uint64_t line_ends = window_find(window, '\n', '\r');
        uint64_t breaks = line_ends | window_find(window, scan.separator, scan.separator);
        uint64_t quotes = dialect->quoting ? window_find(window, '"', '"') : 0;
        if (quotes | scan.inside | after_closing) {
            uint64_t inside = quoted_bytes(&scan, at, &quotes, breaks);
            uint64_t closing = quotes & ~inside;
            breaks &= ~inside;
            if ((line_ends & inside) | (quotes & inside & ~(breaks << 1 | after_break)) |
                ((closing << 1 | after_closing) & ~breaks))
                return false;
            after_closing = closing >> 63;
        }
        after_break = breaks >> 63;
        for (; breaks; breaks &= breaks - 1) {
            int bit = __builtin_ctzll(breaks);
            ends[++count] = at + bit;
            row->count = count;
            row += line_ends >> bit & 1;
        }
    }
    finish_rows(fields, row - fields->rows, stretch->line);
    return true;
}

typedef struct {
    Fields *fields;
    Row row;
    int64_t inner_lines; /* line ends inside the row's fields */
    bool after_cr, spooled;
} Sink;

static int64_t count_line_ends(const char *text, size_t length)
{
    int64_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return count;
}

static void sink_field(void *bytes, size_t length, void *data)
{
    Sink *sink = data;
    GString *text = sink->fields->unescaped;
    g_string_append_c(text, '"');
    if (length) {
        g_string_append_len(text, bytes, (gssize)length);
        if (!sink->spooled && (memchr(bytes, '\n', length) || memchr(bytes, '\r', length)))
            sink->inner_lines += count_line_ends(bytes, length);
    }
    g_string_append_c(text, '"');
    sink->fields->ends[sink->row.first + ++sink->row.count] = text->len;
    g_string_append_c(text, ',');
}

static void sink_row(int line_end, void *data)
{
    Sink *sink = data;
    bool second_half = sink->after_cr && line_end == '\n' && !sink->row.count;
    sink->after_cr = line_end == '\r';
    if (second_half)
        return;
    if (!sink->row.count)
        sink_field(NULL, 0, sink);
    sink->fields->rows[sink->fields->row_count++] = sink->row;
    sink->row = (Row){sink->row.first + sink->row.count, 0, sink->row.line + sink->inner_lines + 1};
    sink->inner_lines = 0;
}

static bool parse_all(struct csv_parser *parser, const Stretch *stretch, Sink *sink)
{
    for (size_t at = 0;;) {
        csv_set_opts(parser, CSV_STRICT | CSV_REPALL_NL);
        at += csv_parse(parser, stretch->text + at, stretch->size - at, sink_field, sink_row, sink);
        if (at == stretch->size || parser->quoted)
            return at == stretch->size;
        csv_set_opts(parser, CSV_REPALL_NL);
        csv_parse(parser, stretch->text + at++, 1, sink_field, sink_row, sink);
    }
}

bool fields_split_with_libcsv(Fields *fields, const Stretch *stretch, const Dialect *dialect,
                              GError **error)
{
    fields_reset(fields, stretch, dialect);
    if (!fields->unescaped)
        fields->unescaped = g_string_sized_new(stretch->size);
    g_string_truncate(fields->unescaped, 0);

    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, dialect->separator);
    csv_set_blk_size(&parser, LIBCSV_STEP_BYTES);
    Sink sink = {.fields = fields, .row.line = stretch->line, .spooled = dialect->spooled};
    bool parsed = parse_all(&parser, stretch, &sink);
    csv_free(&parser);

    g_string_append_printf(fields->unescaped, "%*s", WINDOW_BYTES, "");
    fields->text = fields->unescaped->str;
    fields->failed_line = sink.row.line;
    return parsed || fail(error, ERROR_REFUSED,
                          "a quote is not closed, or text follows the closing quote; a quote "
                          "inside a quoted field is written twice");
}

/* True if no byte is NUL or outside ASCII. */
static bool is_ascii(const Stretch *stretch)
{
    Lanes odd = {0};
    for (size_t at = 0; at < stretch->size; at += sizeof(Lanes))
        odd |= load_lanes(stretch->text + at) <= 0;
    return !lane_bits(odd);
}

bool fields_split(Fields *fields, const Stretch *stretch, const Dialect *dialect, GError **error)
{
    const char *end;
    fields->ascii = is_ascii(stretch);
    if (!fields->ascii && !g_utf8_validate_len(stretch->text, stretch->size, &end)) {
        fields->row_count = 0;
        fields->failed_line = stretch->line + count_line_ends(stretch->text, end - stretch->text);
        return fail(error, ERROR_REFUSED,
                    "the byte 0x%02X is not UTF-8 text; name the file's encoding, as in "
                    "`encoding = windows-1252` or `encoding = utf-16`",
                    (unsigned char)*end);
    }
    return fields_split_directly(fields, stretch, dialect) ||
           fields_split_with_libcsv(fields, stretch, dialect, error);
}
