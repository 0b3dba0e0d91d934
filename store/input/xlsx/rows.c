/* Merged cells and swapped dates show only at the end, so a sheet that has any is read twice. */
#include "store/input/xlsx/rows.h"

#include "store/input/reader/records.h"
#include "store/input/split/faults.h"
#include "store/input/syntax/words.h"
#include "store/input/xlsx/merges.h"
#include "store/input/xlsx/swapped.h"

const char NEVER_CALCULATED[] =
    "a formula was never calculated; open the workbook in a spreadsheet, recalculate and save it";

typedef struct {
    Swapped swapped;
    bool turns;
    int64_t zero_line; /* the first formula whose result is 0 */
    bool calculated;   /* another's is not */
} SheetColumn;

typedef struct {
    const Archive *archive;
    const Workbook *workbook;
    Records *records;
    Merges *merges;
    GArray *columns;
} Rows;

static void rows_clear(Rows *rows)
{
    g_clear_pointer(&rows->records, records_free);
    merges_free(rows->merges);
    g_array_unref(rows->columns);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)

static SheetColumn *column_at(Rows *rows, size_t index)
{
    if (index >= rows->columns->len)
        g_array_set_size(rows->columns, index + 1);
    return &g_array_index(rows->columns, SheetColumn, index);
}

static bool write_row(Rows *rows, const SheetRow *row, GError **error)
{
    Records *records = rows->records;
    if (!records_skip_to(records, row->line, error))
        return false;
    for (size_t i = 0, fields = 0; i < row->count; i++, fields++) {
        const SheetCell *cell = &row->cells[i];
        for (; fields < cell->column; fields++)
            records_add_field(records, "", 0);
        char buffer[CELL_PRINT_MAX];
        const SheetColumn *column = column_at(rows, cell->column);
        Text text = cell->content == CONTENT_TIME && column->turns
                        ? swapped_turn(&column->swapped, cell->text, buffer)
                        : cell->text;
        if (cell->percent)
            records_note_fraction(records);
        if (cell->content == CONTENT_NUMBER)
            records_add_number(records, text.bytes, text.length);
        else
            records_add_field(records, text.bytes, text.length);
    }
    return records_end_row(records, error);
}

/* Such a line is left out, so its formulas do not matter. */
static bool is_total(const SheetRow *row)
{
    for (size_t i = 0; i < row->count; i++) {
        if ((!i || !row->cells[i].formula) && sheet_cell_is_figure(&row->cells[i]))
            return false;
    }
    g_autofree char *label = g_strndup(row->cells[0].text.bytes, row->cells[0].text.length);
    return label_is_summary(label);
}

static bool on_first_row(void *data, const SheetRow *row, G_GNUC_UNUSED bool *done, GError **error)
{
    Rows *rows = data;
    for (size_t i = 0; i < row->count; i++) {
        SheetCell *cell = &row->cells[i];
        SheetColumn *column = column_at(rows, cell->column);
        swapped_note(&column->swapped, row->line, cell);
        if (!cell->formula)
            continue;
        if (!cell->text.length && !is_total(row))
            return refuse(error, rows->archive->name, row->line, NEVER_CALCULATED);
        if (!cell->text.length)
            cell->text = (Text){"0", 1};
        if (cell->text.length > 1 || cell->text.bytes[0] != '0')
            column->calculated = true;
        else if (!column->zero_line && !is_total(row))
            column->zero_line = row->line;
    }
    merges_note_row(rows->merges, row);
    return write_row(rows, row, error);
}

static bool on_merged(void *data, const char *range, GError **error)
{
    Rows *rows = data;
    return merges_add(rows->merges, range) ||
           fail(error, ERROR_REFUSED, "%s has too many merged cells; unmerge and fill them",
                rows->archive->name);
}

static bool on_second_row(void *data, const SheetRow *row, G_GNUC_UNUSED bool *done, GError **error)
{
    Rows *rows = data;
    SheetRow filled = merges_fill(rows->merges, row);
    return write_row(rows, &filled, error);
}

static bool judge_columns(Rows *rows, bool *turns, GError **error)
{
    const char *name = rows->archive->name;
    for (size_t i = 0; i < rows->columns->len; i++) {
        SheetColumn *column = column_at(rows, i);
        /* Libraries that cannot calculate save 0 for every result, and ask for a recalculation. */
        if (rows->workbook->wants_calculation && column->zero_line && !column->calculated)
            return refuse(error, name, column->zero_line, NEVER_CALCULATED);
        SwapVerdict verdict = swapped_judge(&column->swapped);
        if (verdict == SWAPPED_PERHAPS)
            return refuse(
                error, name, column->swapped.date_line,
                "column %zu has dates up to the 12th, but text for later days, as on line "
                "%" G_GINT64_FORMAT ", so the spreadsheet may have swapped day and month; "
                "send the file that it was made from, or retype the dates",
                i + 1, column->swapped.text_line);
        column->turns = verdict == SWAPPED_YES;
        *turns |= column->turns;
    }
    return true;
}

static bool read_rows(Rows *rows, const SheetEntry *entry, const SheetHandlers *handlers,
                      GError **error)
{
    const Archive *archive = rows->archive;
    g_clear_pointer(&rows->records, records_free);
    rows->records = records_new(archive->name, archive->scratch_directory, error);
    return rows->records && sheet_walk(archive, rows->workbook, entry, handlers, rows, error);
}

bool sheet_to_text(const Archive *archive, const Workbook *workbook, const SheetEntry *entry,
                   DelimitedText *table, GString *notes, GError **error)
{
    g_auto(Rows) rows = {archive, workbook, NULL, merges_new(),
                         g_array_new(false, true, sizeof(SheetColumn))};
    bool turns = false;
    if (!read_rows(&rows, entry, &(SheetHandlers){on_first_row, on_merged}, error) ||
        !judge_columns(&rows, &turns, error))
        return false;
    bool fills = merges_prepare(rows.merges);
    if (fills)
        notes_add(notes, "merged cells filled down");
    if (turns)
        notes_add(notes, "swapped back day and month in the dates that the spreadsheet converted");
    if ((fills || turns) && !read_rows(&rows, entry, &(SheetHandlers){on_second_row, NULL}, error))
        return false;
    return records_to_text(rows.records, table, error);
}
