/* Many whole files have no final line end, so that alone is no sign of a cut. */
#include <inttypes.h>

#include "store/change/accident/checks.h"
#include "store/select/snapshot.h"
#include "store/value/number.h"

enum {
    PAGE_BYTES = 4096, /* programs and networks pass files on in multiples of this */
    WITNESSES_LEAST = 20,
    SEGMENTS_COMPARED = 3,
};

/* The last cell of a file, and what there is to compare it with. */
typedef struct {
    const Schema *view;
    const Block *tail; /* its last row has the cell */
    size_t column;
    Cell cell;
    bool is_number;
    char *stored; /* the value that it would replace, or NULL */

    int64_t above;     /* how many filled cells above it are known */
    int64_t alike;     /* how many above it, filled or empty, are the same as it */
    int64_t surpassed; /* how many of the filled ones go on where it stops */
} LastCell;

static bool cell_begins(Cell whole, Cell start)
{
    char whole_buffer[CELL_PRINT_MAX], start_buffer[CELL_PRINT_MAX];
    Text all = cell_text(whole, whole_buffer), part = cell_text(start, start_buffer);
    return part.length < all.length &&
           (!part.length || !memcmp(all.bytes, part.bytes, part.length));
}

static int cell_decimals(Cell cell)
{
    return number_is_valid(cell) ? number_measure(cell).decimals : 0;
}

static void compare_above(LastCell *last, Cell above)
{
    last->alike += cell_equal(above, last->cell);
    if (above.form == FORM_EMPTY)
        return;
    last->above++;
    last->surpassed += last->is_number ? cell_decimals(above) > cell_decimals(last->cell)
                                       : cell_begins(above, last->cell);
}

static bool is_own_series(const LastCell *last, const Block *block, size_t row)
{
    return row_compare_series(last->view, block, row, last->tail, last->tail->rows - 1) == 0;
}

static bool find_stored(G_GNUC_UNUSED const Schema *view, const Block *block, size_t row,
                        void *data)
{
    LastCell *last = data;
    if (!is_own_series(last, block, row))
        return true;
    g_free(last->stored); /* of several rows with one key, the last */
    last->stored = cell_dup(vector_get(&block->columns[last->column], row));
    return true;
}

/*
 * The earlier rows of a grown file were not read again, so the newest stored ones stand in. Those
 * of other series do only if the file has several, or if the cell is itself a key.
 */
static bool compare_stored(Inspection *inspection, LastCell *last, GError **error)
{
    bool is_key = schema_is_key(last->view, last->column);
    g_autoptr(Footprint) series = is_key ? NULL : footprint_of_rows(last->view, last->tail);
    bool own_only = series && series->series->len == 1;
    g_autoptr(GPtrArray) segments = inspection_segments(inspection, series, error);
    size_t count = segments ? MIN(segments->len, SEGMENTS_COMPARED) : 0;
    for (size_t i = 0; i < count && last->above < INPUT_TAIL_ROWS; i++) {
        const Segment *segment = segments->pdata[segments->len - 1 - i];
        g_autoptr(Block) block =
            segment_read(inspection->draft->store, segment, last->view, NULL, error);
        if (!block)
            return false;
        for (size_t row = block->rows; row-- && last->above < INPUT_TAIL_ROWS;)
            if (row_compare_key(last->view, block, row, last->tail, last->tail->rows - 1) != 0 &&
                (!own_only || is_own_series(last, block, row)))
                compare_above(last, vector_get(&block->columns[last->column], row));
    }
    return segments;
}

/* Sets @sign to what the cell shows, or leaves it NULL. */
static bool judge_cell(Inspection *inspection, const SentInput *input, LastCell *last, char **sign,
                       GError **error)
{
    bool is_empty = last->cell.form == FORM_EMPTY;
    /* A word such as NA is whole, and so is a number with a space after it. */
    char last_byte = input->file.last_byte;
    if (is_empty ? g_ascii_isalnum(last_byte) : last->is_number && last_byte == ' ')
        return true;
    g_autofree char *sent = cell_excerpt(last->cell);
    if (last->stored) {
        Cell stored = cell_parse(last->stored, strlen(last->stored));
        if (cell_equal(stored, last->cell) || (last->is_number && number_equal(stored, last->cell)))
            return true;
        bool is_kept =
            is_empty && inspection->mode != MODE_UPDATE && inspection->mode != MODE_REPLACE;
        if (!is_kept && cell_begins(stored, last->cell)) {
            g_autofree char *whole = cell_excerpt(stored);
            *sign = g_strdup_printf("its last cell, \"%s\", is only the beginning of the stored "
                                    "\"%s\"",
                                    sent, whole);
            return true;
        }
    }

    for (size_t row = 0; row + 1 < last->tail->rows; row++)
        compare_above(last, vector_get(&last->tail->columns[last->column], row));
    if (input->file.grown && inspection->stored &&
        schema_find(inspection->stored, input->file.open_column) >= 0 &&
        !compare_stored(inspection, last, error))
        return false;
    if (last->alike || last->surpassed < WITNESSES_LEAST)
        return true;
    if (!last->is_number)
        *sign = g_strdup_printf("its last cell, \"%s\", is only the beginning of others above it",
                                sent);
    else if (last->surpassed == last->above)
        *sign =
            g_strdup_printf("its last cell, \"%s\", has fewer decimals than each above it", sent);
    return true;
}

static bool find_sign_in_cell(Inspection *inspection, const SentInput *input, char **sign,
                              GError **error)
{
    const char *name = input->file.open_column;
    const Schema *schema = inspection->draft->schema;
    int column = name && schema_find(input->schema, name) >= 0 ? schema_find(schema, name) : -1;
    if (column < 0)
        return true;
    bool is_stored = inspection->stored && schema_find(inspection->stored, name) >= 0;
    g_autoptr(Schema) view = view_of_column(is_stored ? inspection->stored : schema, name);
    g_autoptr(Block) tail = sent_input_rows_as(input, input->tail, view);
    LastCell last = {.view = view,
                     .tail = tail,
                     .column = schema_find(view, name),
                     .is_number = type_is_numeric(schema->columns[column].type)};
    last.cell = vector_get(&tail->columns[last.column], tail->rows - 1);

    const Counts *counts = &inspection->stats->counts;
    bool may_be_stored = is_stored && (counts->changed || counts->unchanged || counts->removed);
    g_autoptr(Footprint) series = footprint_of_rows(view, tail);
    bool done =
        (!may_be_stored || visit_stored(inspection, interval_at(tail->times[tail->rows - 1]),
                                        series, name, find_stored, &last, error)) &&
        judge_cell(inspection, input, &last, sign, error);
    g_free(last.stored);
    return done;
}

/* Whether the last row would stay as it is when the whole line comes, as that of A1 would for A12.
 */
static bool cut_would_last(const Inspection *inspection, const SentInput *input)
{
    if (input->file.last_byte == '"')
        return false;
    const Schema *schema = inspection->draft->schema;
    int column = input->file.open_column ? schema_find(schema, input->file.open_column) : -1;
    return !input->file.open_column || (column >= 0 && schema_is_key(schema, column)) ||
           inspection->mode == MODE_NEW || inspection->mode == MODE_INSERT;
}

bool check_cut_line(Inspection *inspection, GError **error)
{
    const Counts *counts = &inspection->stats->counts;
    if (!counts->added && !counts->changed && !counts->removed)
        return true;
    const SentInput *input;
    for (size_t i = 0; (input = inspection_input(inspection, i)); i++) {
        if (!input->file.unfinished)
            continue;
        g_autofree char *sign = NULL;
        if (!find_sign_in_cell(inspection, input, &sign, error))
            return false;
        const char *column = sign ? input->file.open_column : NULL;
        int64_t size = input->file.size_bytes;
        if (!sign && size && size % PAGE_BYTES == 0)
            sign = g_strdup_printf("its size, %" PRId64 " bytes, is a multiple of 4,096", size);
        if (!sign && input->file.grown && input->file.was_finished &&
            cut_would_last(inspection, input))
            sign = g_strdup("the last file of its name had one");
        if (sign)
            inspection_report(inspection, input, column,
                              "the file seems cut off: its last line has no line end, and %s. The "
                              "rest of that line, and any rows after it, would be lost. Send the "
                              "whole file again",
                              sign);
    }
    return true;
}
