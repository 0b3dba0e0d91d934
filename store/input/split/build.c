/* Fills a table of fields one by one, for the splitters that cannot leave the text where it is. */
#include "store/input/split/fields.h"

/* The row that is being added. */
static Row *open_row(Fields *fields)
{
    return &fields->rows[fields->row_count];
}

static void start_row(Fields *fields, uint32_t first)
{
    if (fields->row_count >= fields->row_capacity) {
        fields->row_capacity = 2 * fields->row_count + 1;
        fields->rows = g_renew(Row, fields->rows, fields->row_capacity);
    }
    *open_row(fields) = (Row){first, 0, 0};
}

static void set_end(Fields *fields, size_t index, uint32_t end)
{
    if (index >= fields->end_capacity) {
        fields->end_capacity = 2 * index + 1;
        fields->ends = g_renew(uint32_t, fields->ends, fields->end_capacity);
    }
    fields->ends[index] = end;
}

void fields_begin(Fields *fields, bool quoting)
{
    if (!fields->unescaped)
        fields->unescaped = g_string_new(NULL);
    g_string_truncate(fields->unescaped, 0);
    fields->quoting = quoting;
    fields->row_count = 0;
    set_end(fields, 0, UINT32_MAX);
    start_row(fields, 0);
}

void fields_add(Fields *fields, Text text, bool quote)
{
    GString *out = fields->unescaped;
    quote &= text.length && (*text.bytes == '"' || text_has_outer_space(text.bytes, text.length));
    if (quote)
        g_string_append_c(out, '"');
    g_string_append_len(out, text.bytes, (gssize)text.length);
    if (quote)
        g_string_append_c(out, '"');
    Row *row = open_row(fields);
    set_end(fields, row->first + ++row->count, out->len);
    g_string_append_c(out, ',');
}

void fields_end_row(Fields *fields, int64_t line)
{
    if (!open_row(fields)->count)
        fields_add(fields, text_of(""), false);
    Row *row = open_row(fields);
    row->line = line;
    fields->row_count++;
    start_row(fields, row->first + row->count);
}

void fields_end(Fields *fields)
{
    g_string_append_printf(fields->unescaped, "%*s", STRIP_BYTES, "");
    fields->text = fields->unescaped->str;
}
