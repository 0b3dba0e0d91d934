#include "store/input/split/unpivot.h"

enum {
    TEXT_BYTES_MAX = 64 << 20,
    YEAR_DIGITS = 4,
    YEARS_APART_MAX = 100,
};

typedef struct {
    Fields *fields;
    const Fields *wide;
    const Unpivot *unpivot;
    const Row *row;
} Line;

static Text cell_at(const Line *line, size_t field)
{
    return fields_get(line->wide, line->row, field);
}

static void copy_fields(const Line *line, size_t from, size_t to)
{
    for (size_t field = from; field < to; field++)
        fields_add(line->fields, fields_get_raw(line->wide, line->row, field), false);
}

static void add_row(const Line *line, const char *label, Text value)
{
    const Unpivot *unpivot = line->unpivot;
    copy_fields(line, 0, unpivot->first);
    copy_fields(line, unpivot->first + unpivot->count + unpivot->totals, unpivot->most_fields);
    fields_add(line->fields, text_of(label), false);
    fields_add(line->fields, value, false);
    fields_end_row(line->fields, line->row->line);
}

static bool starts_with(Text text, const char *start)
{
    return text.length >= strlen(start) && !memcmp(text.bytes, start, strlen(start));
}

/* @kept is no longer than a label may be. */
static bool is_kept_as(Text cell, const char *kept)
{
    cell = text_trim(cell);
    return MIN(cell.length, UNPIVOT_LABEL_BYTES - 1) == strlen(kept) && starts_with(cell, kept);
}

/* As 2023 is to 2021, or "Mar 2023" to "Jan 2021". Shorter names are too much like values. */
static bool is_spelled_like(Text cell, const char *name)
{
    cell = text_trim(cell);
    if (cell.length != strlen(name) || cell.length < YEAR_DIGITS)
        return false;
    int apart = 0; /* by their leading digits */
    for (size_t at = 0; at < cell.length; at++) {
        if (g_ascii_isdigit(cell.bytes[at]) != g_ascii_isdigit(name[at]))
            return false;
        if (at < YEAR_DIGITS && at < strspn(name, "0123456789"))
            apart = 10 * apart + cell.bytes[at] - name[at];
    }
    return ABS(apart) <= YEARS_APART_MAX;
}

/* An empty corner tells nothing, since a row may lack its key. */
static bool has_other_times(const Line *line)
{
    const Unpivot *unpivot = line->unpivot;
    bool are_alike = true;
    for (size_t i = 0; !*unpivot->corner && are_alike && i < unpivot->count; i++) {
        Text cell = cell_at(line, unpivot->first + i);
        are_alike = !cell.length || is_spelled_like(cell, unpivot->times[i].name);
    }
    return are_alike && text_has_digit(cell_at(line, unpivot->first));
}

/* This table's, or that of another one below it. */
static bool is_header(const Line *line)
{
    const Unpivot *unpivot = line->unpivot;
    if (line->row->line == unpivot->header_line)
        return true;
    return is_kept_as(cell_at(line, 0), unpivot->corner) &&
           (is_kept_as(cell_at(line, unpivot->first), unpivot->times[0].name) ||
            has_other_times(line));
}

static bool add_header(const Line *line, GError **error)
{
    const Unpivot *unpivot = line->unpivot;
    for (size_t i = 0; line->row->line != unpivot->header_line && i < unpivot->count; i++) {
        Text name = cell_at(line, unpivot->first + i);
        if (name.length && !is_kept_as(name, unpivot->times[i].name))
            return fail(error, ERROR_REFUSED,
                        "this line starts like the header on line %" G_GINT64_FORMAT
                        ", but names other times; save each table as a file of its own",
                        unpivot->header_line);
    }
    add_row(line, unpivot->label_name, text_of(UNPIVOT_VALUE_NAME));
    return true;
}

static bool has_whole_width(const Line *line)
{
    for (size_t field = line->unpivot->most_fields; field < line->row->count; field++) {
        if (cell_at(line, field).length)
            return false;
    }
    return line->row->count >= line->unpivot->least_fields;
}

/* Whether it is as wide as the header, with a digit under some time. */
static bool has_values(const Line *line)
{
    for (size_t i = 0; i < line->unpivot->count; i++) {
        if (text_has_digit(cell_at(line, line->unpivot->first + i)))
            return has_whole_width(line);
    }
    return false;
}

/* As in 1,"Food includes drinks." */
static bool is_footnote(const Line *line)
{
    Text number = cell_at(line, 0), text = cell_at(line, 1);
    return line->row->count == 2 && line->unpivot->first + line->unpivot->count > 2 &&
           number.length && number.length <= 3 && g_ascii_isdigit(*number.bytes) && text.length &&
           g_ascii_isalpha(*text.bytes) && memchr(text.bytes, ' ', text.length) &&
           text.bytes[text.length - 1] == '.';
}

/* A blank line, a comment or a note. But a series may be called "# of orders" or "Oil: Brent". */
static bool is_remark(const Line *line)
{
    Text first = cell_at(line, 0);
    bool is_caption = first.length && first.bytes[first.length - 1] == ':';
    if (is_footnote(line))
        return true;
    if (!is_caption && has_values(line))
        return false;
    if (starts_with(first, "# "))
        return true;
    size_t filled = 0;
    bool figures = false;
    for (size_t field = 1; field < line->row->count; field++) {
        Text cell = cell_at(line, field);
        filled += cell.length > 0;
        figures |= field >= line->unpivot->first && cell.length && !g_ascii_isalpha(*cell.bytes);
    }
    if (!filled)
        return !first.length || !g_ascii_isdigit(*first.bytes);
    return !figures && (is_caption || memmem(first.bytes, first.length, ": ", 2));
}

static bool add_cells(const Line *line, GError **error)
{
    const Unpivot *unpivot = line->unpivot;
    if (!has_whole_width(line))
        return fail(error, ERROR_REFUSED, "expected %zu fields, found %u; %s", unpivot->most_fields,
                    line->row->count,
                    line->row->count < unpivot->least_fields
                        ? "if its last cells are empty, set `short_rows = pad`"
                        : "quote any cell that holds the separator");
    for (size_t i = 0; i < unpivot->count; i++) {
        size_t field = unpivot->first + i;
        if (i < unpivot->sure || cell_at(line, field).length)
            add_row(line, unpivot->times[i].label, fields_get_raw(line->wide, line->row, field));
        if (line->fields->unescaped->len > TEXT_BYTES_MAX)
            return fail(error, ERROR_REFUSED,
                        "repeated for each time, the row is longer than the limit of %d MiB",
                        TEXT_BYTES_MAX >> 20);
    }
    return true;
}

bool fields_unpivot(Fields *fields, const Fields *wide, const Unpivot *unpivot, GError **error)
{
    bool whole = true;
    fields_begin(fields, wide->quoting);
    for (size_t i = 0; whole && i < wide->row_count; i++) {
        Line line = {fields, wide, unpivot, &wide->rows[i]};
        if (line.row->line < unpivot->header_line) {
            copy_fields(&line, 0, line.row->count);
            fields_end_row(fields, line.row->line);
        } else if (is_header(&line)) {
            whole = add_header(&line, error);
        } else if (is_remark(&line)) {
            fields_end_row(fields, line.row->line);
        } else {
            whole = add_cells(&line, error);
        }
        if (!whole)
            fields->failed_line = line.row->line;
    }
    fields_end(fields);
    return whole;
}
