#include "store/input/xlsx/merges.h"

#include "store/base/limits.h"

enum {
    RANGES_MAX = 1 << 21,
    REPEATED_BYTES_MAX = 1024, /* a longer text is a remark, and stays in its first row */
};

typedef struct {
    int32_t top, bottom, column;
} Range;

/* A merged cell whose rows are being passed. */
typedef struct {
    SheetCell cell; /* owns its text */
    int64_t bottom;
} Held;

struct Merges {
    int64_t first_figure_line;
    GArray *ranges;
    size_t next;  /* the first range that has not begun */
    GArray *held; /* by column */
    GArray *filled;
};

static void held_clear(void *held)
{
    g_free((char *)((Held *)held)->cell.text.bytes);
}

Merges *merges_new(void)
{
    Merges *merges = g_new(Merges, 1);
    *merges = (Merges){.ranges = g_array_new(false, false, sizeof(Range)),
                       .held = g_array_new(false, true, sizeof(Held)),
                       .filled = g_array_new(false, false, sizeof(SheetCell))};
    g_array_set_clear_func(merges->held, held_clear);
    return merges;
}

void merges_free(Merges *merges)
{
    g_array_unref(merges->ranges);
    g_array_unref(merges->held);
    g_array_unref(merges->filled);
    g_free(merges);
}

static bool has_figure(const SheetRow *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if (sheet_cell_is_figure(&row->cells[i]))
            return true;
    }
    return false;
}

void merges_note_row(Merges *merges, const SheetRow *row)
{
    if (!merges->first_figure_line && has_figure(row))
        merges->first_figure_line = row->line;
}

bool merges_add(Merges *merges, const char *range)
{
    size_t column = sheet_column_parse(&range);
    const char *last = strchr(range, ':');
    if (!last || !column || column > LIMIT_COLUMNS)
        return true;
    last++;
    sheet_column_parse(&last);
    int64_t top = strtol(range, NULL, 10), bottom = strtol(last, NULL, 10);
    if (top > 0 && bottom > top && bottom <= INT32_MAX && bottom >= merges->first_figure_line) {
        Range rows = {(int32_t)top, (int32_t)bottom, (int32_t)column - 1};
        g_array_append_val(merges->ranges, rows);
    }
    return merges->ranges->len <= RANGES_MAX;
}

static int compare_ranges(const void *one, const void *other)
{
    const Range *a = one, *b = other;
    return a->top != b->top ? a->top - b->top : a->column - b->column;
}

bool merges_prepare(Merges *merges)
{
    g_array_sort(merges->ranges, compare_ranges);
    return merges->ranges->len;
}

static void hold(Merges *merges, const SheetCell *cell, int64_t bottom)
{
    if (cell->column >= merges->held->len)
        g_array_set_size(merges->held, cell->column + 1);
    Held *held = &g_array_index(merges->held, Held, cell->column);
    held_clear(held);
    *held = (Held){*cell, bottom};
    held->cell.text.bytes = g_strndup(cell->text.bytes, cell->text.length);
}

static void begin_ranges(Merges *merges, const SheetRow *row)
{
    const SheetCell *cell = row->cells, *end = cell + row->count;
    for (; merges->next < merges->ranges->len; merges->next++) {
        const Range *range = &g_array_index(merges->ranges, Range, merges->next);
        if (range->top > row->line)
            break;
        if (range->top < row->line)
            continue;
        while (cell < end && cell->column < (size_t)range->column)
            cell++;
        if (cell < end && cell->column == (size_t)range->column &&
            cell->text.length <= REPEATED_BYTES_MAX)
            hold(merges, cell, range->bottom);
    }
}

SheetRow merges_fill(Merges *merges, const SheetRow *row)
{
    begin_ranges(merges, row);
    if (!has_figure(row))
        return *row;
    GArray *filled = g_array_set_size(merges->filled, 0);
    size_t own = 0;
    for (size_t column = 0; column < merges->held->len; column++) {
        const Held *held = &g_array_index(merges->held, Held, column);
        if (own < row->count && row->cells[own].column == column)
            g_array_append_vals(filled, &row->cells[own++], 1);
        else if (held->bottom >= row->line)
            g_array_append_val(filled, held->cell);
    }
    g_array_append_vals(filled, row->cells + own, row->count - own);
    return (SheetRow){row->line, filled->len, (SheetCell *)filled->data};
}
