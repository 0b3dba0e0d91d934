#include "store/input/layout/unit_line.h"

#include "store/base/text.h"
#include "store/input/syntax/unit.h"
#include "store/input/syntax/words.h"

enum {
    STATED_UNIT_BYTES = 40 /* a longer cell describes its column */
};

/* One of its cells must plainly be a unit, since lines of types or of remarks stand here too. */
static bool states_units(const Header *header, const SampleRow *row)
{
    if (row->comment && row->count != g_strv_length(header->names))
        return false;
    /* Campbell's loggers write TS under the time. */
    if (g_str_equal(row_cell(row, header->time.fields[0]), "TS"))
        return true;
    for (size_t field = 0; field < row->width; field++) {
        const char *unit = unit_of_cell(row->cells[field]);
        if (unit && !time_fields_has(&header->time, field) &&
            (cell_is_unit(row->cells[field]) || text_is_unit(text_of(unit))))
            return true;
    }
    return false;
}

const SampleRow *unit_line_find(const Header *header, int64_t data_line)
{
    const SampleRow *row;
    for (size_t i = header->below; (row = sample_row(header->sample, i)) && row->line < data_line;
         i++)
        if (states_units(header, row))
            return row;
    return NULL;
}

const char *unit_of_cell(const char *cell)
{
    Text text = text_of(cell);
    const char *last = cell + text.length - 1;
    if (text.length > 1 && ((*cell == '[' && *last == ']') || (*cell == '(' && *last == ')')) &&
        strpbrk(cell + 1, "])") == last)
        text = text_trim((Text){cell + 1, text.length - 2});
    /* RN is Campbell's record number, and text a type. */
    if (!text.length || text.length > STATED_UNIT_BYTES || word_is_missing(text) ||
        words_have(" rn text ", text) || !g_utf8_validate_len(text.bytes, text.length, NULL))
        return NULL;
    g_autofree char *unit = text_printable(text.bytes, (gssize)text.length, "");
    return g_intern_string(unit);
}

const char *unit_of_name(const char *name)
{
    const char *open = strchr(name, '[');
    return open && g_str_has_suffix(open, "]") ? unit_of_cell(open) : NULL;
}
