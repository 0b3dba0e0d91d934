/* Prints a few rows at a time column by column, and then joins their cells into lines. */
#include "store/output/csv.h"

#include "store/base/file.h"
#include "store/base/text.h"
#include "store/table/cell_print.h"
#include "store/table/source_map.h"

enum {
    DATE_WIDTH = 10,
    TILE_ROWS = PRINT_SHORT_ROWS / 2,
};

/* Rows are mostly on the day of the row before, whose date is then not worked out again. */
typedef struct {
    const TimeFormat *format;
    int64_t day_start;
    uint64_t day_ticks; /* 0 until a date is known */
    char date[TIME_PRINT_MAX];
} TimePrinter;

static char *time_printer_print(TimePrinter *printer, char *out, int64_t time)
{
    if (printer->format->precision == PRECISION_DATE)
        return time_print(out, printer->format, time);
    if ((uint64_t)time - (uint64_t)printer->day_start >= printer->day_ticks) {
        int64_t day_ticks = SECONDS_PER_DAY * time_ticks_per_second(printer->format);
        printer->day_start = floor_divide(time, day_ticks) * day_ticks;
        printer->day_ticks = day_ticks;
        time_print(printer->date, printer->format, time);
    }
    memcpy(out, printer->date, 16);
    return time_print_clock(out + DATE_WIDTH, printer->format, time - printer->day_start);
}

/* The series of a panel share their times. */
static inline char *time_repeat(char *out, const char *printed, size_t width)
{
    char copy[TIME_PRINT_MAX];
    memcpy(copy, printed, sizeof copy);
    memcpy(out, copy, sizeof copy);
    return out + width;
}

/* Makes sure of @bytes of room at @at, which lies in @out. Returns where that is now. */
static inline char *room_at(GString *out, char *at, size_t bytes)
{
    size_t used = at - out->str;
    if (G_UNLIKELY(used + bytes >= out->allocated_len))
        g_string_set_size(out, used + bytes);
    return out->str + used;
}

void csv_print_text(GString *out, const char *text)
{
    size_t length = strlen(text);
    char *at = room_at(out, out->str + out->len, 2 * length + 2);
    at = text_needs_quotes(text, length) ? quoted_print(at, '"', '"', text, length)
                                         : mempcpy(at, text, length);
    g_string_set_size(out, at - out->str);
}

void csv_print_header(GString *out, const Schema *schema)
{
    for (size_t i = 0; i <= schema->count; i++) {
        if (i == schema->leading && schema->time_name) {
            csv_print_text(out, schema->time_name);
            g_string_append_c(out, ',');
        }
        if (i < schema->count) {
            csv_print_text(out, schema->columns[i].name);
            g_string_append_c(out, ',');
        }
    }
    out->str[out->len - 1] = '\n';
}

/* @plain: the cell's vector is known to hold no delimiter. */
static inline char *text_print(char *out, Cell cell, bool plain)
{
    if (text_has_outer_space(cell.text, cell.length) ||
        (!plain && text_has_delimiter(cell.text, cell.length)))
        return quoted_print(out, '"', '"', cell.text, cell.length);
    if (cell.length > TEXT_SLACK)
        return mempcpy(out, cell.text, cell.length);
    memcpy(out, cell.text, TEXT_SLACK);
    return out + cell.length;
}

/*
 * A column's cells in the rows that are being printed. Its size keeps neighbours apart in caches.
 */
typedef struct {
    uint64_t words[TILE_ROWS];
    uint8_t lengths[TILE_ROWS];
    const Vector *vector;
    bool plain;
    bool is_padded; /* most are long decimals, whose digits are in `padded` */
    char (*padded)[PADDED_DIGITS];
} Tile;

typedef struct {
    GString *out;
    size_t row_room; /* enough for any row, its texts aside */
    size_t first;    /* the tiles' first row */
} Printer;

static inline char *cells_print(Printer printer, char *at, size_t row, const Tile *tile,
                                const Tile *end)
{
    for (; tile < end; tile++) {
        size_t length = tile->lengths[row];
        if (G_LIKELY(length != NOT_SHORT)) {
            memcpy(at, &tile->words[row], sizeof(uint64_t));
            at += length;
        } else {
            Cell cell = vector_get(tile->vector, printer.first + row);
            if (cell.form == FORM_TEXT)
                at =
                    text_print(room_at(printer.out, at, 2 * (size_t)cell.length + printer.row_room),
                               cell, tile->plain);
            else if (tile->is_padded)
                at = decimal_print_padded(at, tile->padded[row], cell.digits,
                                          cell.form - FORM_INTEGER);
            else
                at = decimal_print(at, cell.digits, cell.form - FORM_INTEGER);
        }
        *at++ = ',';
    }
    return at;
}

static void cells_prepare(Tile *tile, size_t first, size_t rows)
{
    vector_print_short(tile->vector, first, rows, tile->lengths, tile->words);
    tile->is_padded = tile->lengths[0] == NOT_SHORT && tile->lengths[rows / 2] == NOT_SHORT &&
                      tile->vector->forms[first] != FORM_TEXT;
    if (!tile->is_padded)
        return;
    if (!tile->padded)
        tile->padded = g_malloc0_n(TILE_ROWS + 1, PADDED_DIGITS);
    vector_pad_digits(tile->vector, first, rows, tile->padded);
}

void csv_print_rows(GString *out, const Schema *schema, const Block *block)
{
    g_autofree Tile *tiles = g_new0(Tile, block->count + 1);
    const Tile *after_time = tiles + schema->leading, *end = tiles + block->count;
    for (size_t i = 0; i < block->count; i++) {
        tiles[i].vector = &block->columns[i];
        tiles[i].plain = vector_is_plain(&block->columns[i], block->rows);
    }
    Printer printer = {out, (block->count + 1) * CELL_PRINT_MAX, 0};
    TimePrinter times = {.format = &schema->time};
    bool timed = schema->time_name;
    size_t width = timed ? time_width(&schema->time) : 0, last_time = 0; /* where it was printed */

    char *at = out->str + out->len;
    for (; printer.first < block->rows; printer.first += TILE_ROWS) {
        size_t rows = MIN(block->rows - printer.first, TILE_ROWS);
        for (Tile *tile = tiles; tile < end; tile++)
            cells_prepare(tile, printer.first, rows);
        for (size_t row = 0; row < rows; row++) {
            at = cells_print(printer, room_at(out, at, printer.row_room), row, tiles, after_time);
            if (timed) {
                const int64_t *time = &block->times[printer.first + row];
                at = row && time[0] == time[-1] ? time_repeat(at, out->str + last_time, width)
                                                : time_printer_print(&times, at, *time);
                last_time = row && time[0] == time[-1] ? last_time : at - out->str - width;
                *at++ = ',';
            }
            at = cells_print(printer, at, row, after_time, end);
            at[-1] = '\n';
        }
    }
    for (size_t i = 0; i < block->count; i++)
        g_free(tiles[i].padded);
    g_string_set_size(out, at - out->str);
}

static void *print_block(const Block *block, const void *schema, G_GNUC_UNUSED GError **error)
{
    GString *text = g_string_sized_new(block->rows * (TIME_PRINT_MAX + 8 * block->count));
    csv_print_rows(text, schema, block);
    return text;
}

static void text_free(void *text)
{
    g_string_free(text, true);
}

bool csv_print_source(Source *source, TextSink sink, void *data, GError **error)
{
    g_autoptr(GString) header = g_string_new(NULL);
    csv_print_header(header, source->schema);
    if (!sink(data, header, error))
        return false;

    g_autoptr(SourceMap) texts = source_map(source, print_block, source->schema, text_free);
    for (void *next; source_map_next(texts, &next, error);) {
        g_autoptr(GString) text = next;
        if (!text || !sink(data, text, error))
            return !text;
    }
    return false;
}

static bool text_write(void *fd, const GString *text, GError **error)
{
    return file_write(*(int *)fd, text->str, text->len, error);
}

bool csv_write_source(Source *source, int fd, GError **error)
{
    return csv_print_source(source, text_write, &fd, error);
}
