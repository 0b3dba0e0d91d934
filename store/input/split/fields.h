/*
 * Splits whole lines into rows and fields. Each splitter fills the one table that the rest reads.
 */
#pragma once

#include "store/input/split/cutter.h"
#include "store/value/cell.h"

typedef struct {
    uint32_t first; /* the entry of `ends` that comes before its first field */
    uint32_t count;
    int64_t line;
} Row;

/*
 * Each field starts one byte after the end of the one before. One that starts with a quote, after
 * any spaces, also ends with one, and all between the two is its text. Starts zeroed, and may be
 * used again.
 */
typedef struct Fields {
    const char *text; /* a strip's bytes can be read past its end */
    uint32_t *ends;
    Row *rows;
    size_t row_count;
    bool quoting, ascii;
    int64_t failed_line; /* see fields_split() */

    size_t end_capacity, row_capacity;
    GArray *escaped;     /* the fields with doubled quotes, for the direct splitter */
    GString *unescaped;  /* the text, for the other splitters */
    struct Fields *wide; /* the rows before they were unpivoted */
} Fields;

void fields_clear(Fields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_clear)

/* A failure is about `failed_line`, and its message is only the cause. Earlier rows are kept. */
bool fields_split(Fields *fields, const RowText *row_text, const Dialect *dialect, GError **error);

/*
 * The fast one, which may change the text of @row_text. False, with no change, unless all quotes
 * enclose whole fields on one line.
 */
bool fields_split_directly(Fields *fields, const RowText *row_text, const Dialect *dialect);
bool fields_split_with_libcsv(Fields *fields, const RowText *row_text, const Dialect *dialect,
                              GError **error);

/*
 * To fill a table by hand. With @quote, @text is a cell's; otherwise it is as fields_get_raw()
 * gives.
 */
void fields_begin(Fields *fields, bool quoting);
void fields_add(Fields *fields, Text text, bool quote);
void fields_end_row(Fields *fields, int64_t line);
void fields_end(Fields *fields);

/* CR LF is one. */
int64_t count_line_ends(const char *text, size_t length);

static inline Text text_trim(Text text)
{
    while (text.length && (text.bytes[0] == ' ' || text.bytes[0] == '\t'))
        text.bytes++, text.length--;
    while (text.length &&
           (text.bytes[text.length - 1] == ' ' || text.bytes[text.length - 1] == '\t'))
        text.length--;
    return text;
}

static inline Text text_of(const char *string)
{
    return (Text){string, strlen(string)};
}

/* With its quotes and spaces. Empty if the row is too short. */
static inline Text fields_get_raw(const Fields *fields, const Row *row, size_t field)
{
    if (G_UNLIKELY(field >= row->count))
        return (Text){fields->text + fields->ends[row->first + row->count], 0};
    const uint32_t *ends = fields->ends + row->first + field;
    uint32_t start = ends[0] + 1;
    return (Text){fields->text + start, ends[1] - start};
}

/* Without its quotes, or else without the spaces around it. */
static inline Text fields_get(const Fields *fields, const Row *row, size_t field)
{
    Text text = fields_get_raw(fields, row, field);
    if (G_LIKELY((uint8_t)text.bytes[0] > '"' && text.length &&
                 (uint8_t)text.bytes[text.length - 1] > ' '))
        return text;
    if (text.bytes[0] != '"')
        text = text_trim(text);
    if (text.bytes[0] == '"' && fields->quoting)
        return (Text){text.bytes + 1, text.length - 2};
    return fields->quoting ? text : text_trim(text);
}
