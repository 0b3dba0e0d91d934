/*
 * The two splitters. libcsv's traps: only its strict mode notices text after a closing quote, but
 * that mode also stops at a quote inside an unquoted field; it reports CR LF as two rows; and it
 * grows a field in small steps unless told otherwise.
 */
#include "store/input/split/fields.h"

#include <csv.h>

#include "store/base/text.h"
#include "store/base/vectorize.h"
#include "store/input/split/spaces.h"
#include "store/input/split/unpivot.h"

enum {
    LIBCSV_STEP_BYTES = 16 << 10,
    BIT_GROUP = 4,
};

void fields_clear(Fields *fields)
{
    g_free(fields->ends);
    g_free(fields->rows);
    g_clear_pointer(&fields->escaped, g_array_unref);
    if (fields->unescaped)
        g_string_free(fields->unescaped, true);
    if (fields->wide)
        fields_clear(fields->wide);
    g_free(fields->wide);
    *fields = (Fields){0};
}

static void fields_reset(Fields *fields, const RowText *row_text, const Dialect *dialect)
{
    if (fields->end_capacity <= row_text->size + BIT_GROUP) {
        fields->end_capacity = row_text->size + row_text->size / 8 + BIT_GROUP + 1;
        g_free(fields->ends);
        fields->ends = g_new(uint32_t, fields->end_capacity);
    }
    /* The direct splitter first takes the LF of CR LF for a row. */
    if (fields->row_capacity <= 2 * row_text->rows) {
        fields->row_capacity = 2 * row_text->rows + 1;
        fields->rows = g_renew(Row, fields->rows, fields->row_capacity);
    }
    if (!fields->escaped)
        fields->escaped = g_array_new(false, false, sizeof(uint32_t));
    g_array_set_size(fields->escaped, 0);
    fields->ends[0] = UINT32_MAX;
    fields->row_count = 0;
    fields->text = row_text->text;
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

static void note_escapes(Fields *fields, uint32_t field)
{
    GArray *escaped = fields->escaped;
    if (!escaped->len || g_array_index(escaped, uint32_t, escaped->len - 1) != field)
        g_array_append_val(escaped, field);
}

/* In place, for the quoted field between two @ends. Spaces take the room that is left before it. */
static void undouble_quotes(char *text, const uint32_t *ends)
{
    char *start = text + (uint32_t)(ends[0] + 1), *end = text + ends[1] - 1;
    for (size_t room = 0;; room++) {
        char *quote = memrchr(start, '"', end - start);
        if (room)
            memmove(quote + room, quote, end - quote);
        if (quote == start) {
            memset(start, ' ', room);
            return;
        }
        end = quote - 1;
    }
}

/*
 * Writes a group at a time, so past the last, which spares a badly predicted branch. Unless @out is
 * volatile, GCC gathers the group in a vector first, which is slower.
 */
static inline int list_bits(volatile uint32_t *out, uint64_t bits, uint32_t base)
{
    int count = __builtin_popcountll(bits);
    do {
        for (int i = 0; i < BIT_GROUP; i++, bits &= bits - 1)
            *out++ = base + __builtin_ctzll(bits | 1ULL << 63);
    } while (bits);
    return count;
}

VECTORIZED bool fields_split_directly(Fields *fields, const RowText *row_text,
                                      const Dialect *dialect)
{
    fields_reset(fields, row_text, dialect);
    QuoteScan scan = {.text = row_text->text, .separator = dialect->separator};
    uint32_t count = 0;
    Row *row = fields->rows;
    uint64_t after_break = 1, after_closing = 0;
    for (size_t at = 0; at < row_text->size; at += STRIP_BYTES) {
        const char *strip = scan.text + at;
        uint64_t line_ends = strip_find(strip, '\n', '\r');
        uint64_t breaks = line_ends | strip_find(strip, scan.separator, scan.separator);
        uint64_t quotes = dialect->quoting ? strip_find(strip, '"', '"') : 0;
        if (quotes | scan.inside | after_closing) {
            uint64_t inside = quoted_bytes(&scan, at, &quotes, breaks);
            uint64_t closing = quotes & ~inside;
            breaks &= ~inside;
            uint64_t opening = quotes & inside, closed = closing << 1 | after_closing;
            if ((line_ends & inside) | (opening & ~(breaks << 1 | after_break | closed)) |
                (closed & ~(breaks | opening)))
                return false;
            for (uint64_t doubled = opening & closed; doubled; doubled &= doubled - 1)
                note_escapes(fields,
                             count + __builtin_popcountll(breaks & (doubled ^ (doubled - 1))));
            after_closing = closing >> 63;
        }
        after_break = breaks >> 63;
        for (; line_ends; line_ends &= line_ends - 1)
            row++->count = count + __builtin_popcountll(breaks & (line_ends ^ (line_ends - 1)));
        count += list_bits(fields->ends + count + 1, breaks, at);
    }
    finish_rows(fields, row - fields->rows, row_text->line);
    for (size_t i = 0; i < fields->escaped->len; i++)
        undouble_quotes(row_text->text, fields->ends + g_array_index(fields->escaped, uint32_t, i));
    return true;
}

typedef struct {
    Fields *fields;
    Row row;
    int64_t inner_lines; /* line ends inside the row's fields */
    bool after_cr, generated;
} Sink;

int64_t count_line_ends(const char *text, size_t length)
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
        if (!sink->generated && (memchr(bytes, '\n', length) || memchr(bytes, '\r', length)))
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

static bool parse_all(struct csv_parser *parser, const RowText *row_text, Sink *sink)
{
    for (size_t at = 0;;) {
        csv_set_opts(parser, CSV_STRICT | CSV_REPALL_NL);
        at +=
            csv_parse(parser, row_text->text + at, row_text->size - at, sink_field, sink_row, sink);
        if (at == row_text->size || parser->quoted)
            return at == row_text->size;
        csv_set_opts(parser, CSV_REPALL_NL);
        csv_parse(parser, row_text->text + at++, 1, sink_field, sink_row, sink);
    }
}

bool fields_split_with_libcsv(Fields *fields, const RowText *row_text, const Dialect *dialect,
                              GError **error)
{
    fields_reset(fields, row_text, dialect);
    if (!fields->unescaped)
        fields->unescaped = g_string_sized_new(row_text->size);
    g_string_truncate(fields->unescaped, 0);

    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, dialect->separator);
    csv_set_blk_size(&parser, LIBCSV_STEP_BYTES);
    Sink sink = {.fields = fields, .row.line = row_text->line, .generated = dialect->generated};
    bool parsed = parse_all(&parser, row_text, &sink);
    csv_free(&parser);

    g_string_append_printf(fields->unescaped, "%*s", STRIP_BYTES, "");
    fields->text = fields->unescaped->str;
    fields->failed_line = sink.row.line;
    return parsed || fail(error, ERROR_REFUSED,
                          "a quote is not closed, or text follows the closing quote; a quote "
                          "inside a quoted field is written twice");
}

/* GLib goes byte by byte, so it is spared the ASCII around the other characters. */
static bool is_utf8(const RowText *row_text, const char **end)
{
    for (size_t at = 0; at < row_text->size;) {
        const char *strip = row_text->text + at;
        uint64_t others = strip_find_below(strip, 1);
        size_t length = STRIP_BYTES;
        if (others) {
            size_t first = __builtin_ctzll(others), last = 63 - __builtin_clzll(others);
            while (strip[last + 1] & 0x80)
                last++;
            if (!g_utf8_validate_len(strip + first, last + 1 - first, end))
                return false;
            length = MAX(length, last + 1);
        }
        at += length;
    }
    return true;
}

static bool split_lines(Fields *fields, const RowText *row_text, const Dialect *dialect,
                        GError **error)
{
    const char *end;
    fields->ascii = text_is_ascii(row_text->text, row_text->size);
    if (!fields->ascii && !is_utf8(row_text, &end)) {
        fields->row_count = 0;
        fields->failed_line =
            row_text->line + count_line_ends(row_text->text, end - row_text->text);
        return fail(error, ERROR_REFUSED,
                    "the byte 0x%02X does not belong in UTF-8 text; save the file as UTF-8, or set "
                    "`encoding` to the one that its maker uses",
                    (unsigned char)*end);
    }
    if (dialect->separator == ' ') {
        fields_split_at_spaces(fields, row_text, dialect);
        return true;
    }
    return fields_split_directly(fields, row_text, dialect) ||
           fields_split_with_libcsv(fields, row_text, dialect, error);
}

bool fields_split(Fields *fields, const RowText *row_text, const Dialect *dialect, GError **error)
{
    if (!dialect->unpivot)
        return split_lines(fields, row_text, dialect, error);
    if (!fields->wide)
        fields->wide = g_new0(Fields, 1);
    g_autoptr(GError) cause = NULL;
    split_lines(fields->wide, row_text, dialect, &cause);
    fields->ascii = false; /* the labels need not be */
    fields->failed_line = fields->wide->failed_line;
    return fields_unpivot(fields, fields->wide, dialect->unpivot, error) &&
           error_pass(error, &cause);
}
