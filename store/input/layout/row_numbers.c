#include "store/input/layout/row_numbers.h"

#include "store/base/vectorize.h"

enum {
    NUMBER_DIGITS = 18,
    STEP_BYTES = 64 << 10,
    LINE_START_BYTES = 256, /* a row's number is looked for no further into its line */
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

static inline void count_line(Count *count, const char *at, char separator)
{
    while (*at == ' ' || *at == '"')
        at++;
    const char *first = at;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned char)*at - '0') < 10; at++)
        number = 10 * number + digit;
    if (at > first && at - first <= NUMBER_DIGITS && (*at == separator || *at == '"' || *at == ' '))
        count_add(count, (int64_t)number);
}

/* Counts the line after each line end in the first STEP_BYTES of @text. */
VECTORIZED static Count count_lines(Count count, const char *text, size_t size, char separator)
{
    for (const char *strip = text; strip < text + MIN(size, STEP_BYTES); strip += STRIP_BYTES) {
        for (uint64_t ends = strip_find(strip, '\n', '\r'); ends; ends &= ends - 1)
            count_line(&count, strip + __builtin_ctzll(ends) + 1, separator);
    }
    return count;
}

/* Only the start of each line is looked at, which is much quicker than splitting it. */
static bool counts_all_rows(const Header *header, const SampleRow *first)
{
    const Cutter *cutter = &header->sample->cutter;
    g_autofree char *text = g_malloc(STEP_BYTES + LINE_START_BYTES + STRIP_BYTES);
    Count count = {-1, true, true};
    for (int64_t at = first->offset; at < cutter->payload->size && (count.rising || count.falling);
         at += STEP_BYTES) {
        ssize_t size = payload_read(cutter->payload, at, text, STEP_BYTES + LINE_START_BYTES, NULL);
        if (size < 0)
            return false;
        memset(text + size, 0, STRIP_BYTES);
        if (at == first->offset)
            count_line(&count, text, cutter->dialect.separator);
        count = count_lines(count, text, size, cutter->dialect.separator);
    }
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
