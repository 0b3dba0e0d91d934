#include "store/output/xlsx/xlsx.h"

#include "store/output/xlsx/shown.h"

typedef struct {
    const Schema *schema;
    Sheet *sheet;
    size_t row; /* that was last filled */
} Filler;

bool xlsx_check_size(const Schema *schema, int64_t rows, GError **error)
{
    if (rows >= SHEET_ROWS)
        return fail(error, ERROR_REFUSED,
                    "too many rows for a sheet, which holds %d below its header; "
                    "select fewer with range/ or every/",
                    SHEET_ROWS - 1);
    if (shown_count(schema) > SHEET_COLUMNS)
        return fail(error, ERROR_REFUSED,
                    "too many columns for a sheet, which holds %d; select fewer with columns/",
                    SHEET_COLUMNS);
    return true;
}

static const char *name_at(const Schema *schema, size_t place)
{
    if (!schema->time_name || place < schema->leading)
        return schema->columns[place].name;
    return place == schema->leading ? schema->time_name : schema->columns[place - 1].name;
}

static bool put_row(void *data, G_GNUC_UNUSED const Block *block, G_GNUC_UNUSED size_t block_row,
                    const ShownCell *cells, GError **error)
{
    Filler *filler = data;
    size_t row = ++filler->row;
    if (!xlsx_check_size(filler->schema, (int64_t)row, error))
        return false;
    for (size_t place = 0; place < shown_count(filler->schema); place++) {
        const ShownCell *cell = &cells[place];
        if (cell->kind == SHOWN_NUMBER)
            sheet_put_number(filler->sheet, row, place, cell->number, cell->style, cell->width);
        if (cell->kind == SHOWN_BOOLEAN)
            sheet_put_boolean(filler->sheet, row, place, cell->number != 0);
        if (cell->kind == SHOWN_TEXT &&
            !sheet_put_text(filler->sheet, row, place, cell->text, cell->style))
            return fail(error, ERROR_REFUSED,
                        "column \"%s\", row %zu: too long for a cell of a sheet, which holds %d "
                        "characters; "
                        "leave it out with columns/ or range/",
                        name_at(filler->schema, place), row, SHEET_CELL_CHARACTERS);
    }
    return true;
}

/* So that 007 stays text when it is typed into a new row, and a time is shown as the others are. */
static void style_columns(Sheet *sheet, const Schema *schema)
{
    if (schema->time_name)
        sheet_style_column(sheet, schema->leading, shown_date_style(schema->time.precision));
    for (size_t i = 0; i < schema->count; i++) {
        const Column *column = &schema->columns[i];
        if (column->type == TYPE_TEXT || column->type == TYPE_TIMESTAMP)
            sheet_style_column(
                sheet, shown_place(schema, i),
                column->type == TYPE_TEXT ? STYLE_TEXT : shown_date_style(column->time.precision));
    }
}

bool xlsx_write_source(Source *source, const char *comments, int fd, const char *scratch_directory,
                       GError **error)
{
    const Schema *schema = source->schema;
    if (!xlsx_check_size(schema, 0, error))
        return false;
    g_autoptr(Sheet) sheet = sheet_new(shown_count(schema), comments, fd, scratch_directory, error);
    if (!sheet)
        return false;
    /* Others keep the bytes of 0.1.0, by which an append knows that a file is untouched. */
    if (comments)
        style_columns(sheet, schema);
    for (size_t place = 0; place < shown_count(schema); place++) {
        const char *name = name_at(schema, place);
        sheet_put_text(sheet, 0, place, (Text){name, strlen(name)}, STYLE_HEADER);
    }
    return shown_rows_visit(source, put_row, &(Filler){schema, sheet, 0}, error) &&
           sheet_finish(sheet, error);
}
