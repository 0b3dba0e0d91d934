#include "store/input/layout/row_numbers.h"

enum {
    NUMBER_DIGITS = 18
};

/* Row numbers count up from 0 or 1, and start over where tables were joined. Or all in reverse. */
typedef struct {
    int64_t last; /* -1 before the first */
    bool rising, falling;
} Count;

static void count_add(Count *count, int64_t number)
{
    count->rising &= number <= 1 || (count->last >= 0 && number == count->last + 1);
    count->falling &= count->last <= 1 || number == count->last - 1;
    count->last = number;
}

/* Only the start of each line is looked at, which is much quicker than splitting it. */
static void count_lines(Count *count, const RowText *row_text, char separator)
{
    const char *end = row_text->text + row_text->size;
    char line_end = memchr(row_text->text, '\n', row_text->size) ? '\n' : '\r';
    for (const char *at = row_text->text; at; at = memchr(at, line_end, end - at)) {
        while (at < end && (*at == line_end || *at == ' ' || *at == '"'))
            at++;
        int64_t number = 0, digits = 0;
        for (; (unsigned)(*at - '0') < 10 && digits < NUMBER_DIGITS; at++, digits++)
            number = 10 * number + (*at - '0');
        if (digits && (*at == separator || *at == '"' || *at == ' '))
            count_add(count, number);
    }
}

static bool counts_all_rows(const Header *header, const SampleRow *first)
{
    Cutter cutter = header->sample->cutter;
    cutter.offset = first->offset;
    g_auto(RowText) row_text = {0};
    Count count = {-1, true, true};
    while (!cutter_is_done(&cutter) && (count.rising || count.falling) &&
           cutter_next(&cutter, BLOCK_ROWS, &row_text, NULL))
        count_lines(&count, &row_text, cutter.dialect.separator);
    return count.rising || (count.falling && count.last <= 1);
}

bool header_has_row_numbers(const Header *header, const GPtrArray *body, const ReadContext *context,
                            const NameIndex *known)
{
    const char *name = header->names[0];
    if ((*name && !g_str_equal(name, "Unnamed: 0")) || time_fields_has(&header->time, 0) ||
        name_index_find(known, *name ? name : "column_1"))
        return false;
    for (size_t i = 0; i < body->len; i++) {
        const char *cell = row_cell(body->pdata[i], 0);
        if (!*cell || cell[strspn(cell, "0123456789")] || (cell[0] == '0' && cell[1]))
            return false;
    }
    /* R's have no place in the header. A dataset's first file decides for the later ones. */
    bool nameless = header->row && g_strv_length(header->names) > header->row->count;
    return !body->len || nameless || context->known || counts_all_rows(header, body->pdata[0]);
}
