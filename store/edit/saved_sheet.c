#include "store/edit/saved_sheet.h"

#include "store/base/text.h"
#include "store/input/split/faults.h"
#include "store/input/split/fields.h"
#include "store/input/xlsx/rows.h"

enum {
    HEADER_LINES = 100, /* room for titles that a user has put above it */
    SHEETS_SEARCHED = 256,
    PLACE_UNNAMED = -1,
    PLACE_IGNORED = -2,
};

typedef struct {
    SavedSheet *sheet;
    ColumnLeeway leeway;
    GHashTable *places; /* from each name that it was made with to its place, counting from 1 */
} Search;

typedef struct {
    const SavedSheet *sheet;
    SavedVisitor visit;
    void *data;
    SavedCell *cells;
} Walk;

static const Column *column_at(const Schema *view, size_t place)
{
    return view->time_name && !place ? NULL : &view->columns[place - (view->time_name != NULL)];
}

static const char *name_at(const Schema *view, size_t place)
{
    const Column *column = column_at(view, place);
    return column ? column->name : view->time_name;
}

bool place_is_date(const Schema *view, size_t place)
{
    const Column *column = column_at(view, place);
    return !column || column->type == TYPE_TIMESTAMP;
}

bool place_is_key(const Schema *view, size_t place)
{
    const Column *column = column_at(view, place);
    return !column || schema_is_key(view, column - view->columns);
}

static char *name_of(const SheetCell *cell)
{
    return g_utf8_make_valid(cell->text.bytes, (gssize)cell->text.length);
}

static int place_find(const Search *search, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(search->places, name)) - 1;
}

static bool row_is_header(const Search *search, const SheetRow *row)
{
    const Schema *view = search->sheet->view;
    size_t keys = 0;
    for (size_t i = 0; i < row->count; i++) {
        g_autofree char *name = name_of(&row->cells[i]);
        int place = place_find(search, name);
        keys += place >= 0 && place_is_key(view, place);
    }
    return keys >= view->key_count + (view->time_name != NULL);
}

static bool name_counts(const Search *search, const char *name)
{
    const GPtrArray *only = search->leeway.only;
    for (size_t i = 0; only && i < only->len; i++)
        if (names_match(only->pdata[i], name))
            return true;
    return !only;
}

static int add_column(Search *search, const char *name)
{
    Schema *view = search->sheet->view;
    const Schema *newest = search->leeway.newest;
    int stored = schema_find(newest, name);
    Column column = stored < 0 ? (Column){.name = (char *)name} : newest->columns[stored];
    if (stored < 0)
        column_make_distinct(&column, newest);
    int known = place_find(search, column.name);
    if (known >= 0)
        return known;
    column.id = ++view->last_id;
    size_t index = schema_add(view, &column);
    int place = (int)shown_place(view, index);
    g_hash_table_insert(search->places, view->columns[index].name, GINT_TO_POINTER(place + 1));
    return place;
}

static void place_column(Search *search, const SheetCell *cell, Problems *problems)
{
    SavedSheet *sheet = search->sheet;
    g_autofree char *name = name_of(cell);
    int place = place_find(search, name);
    if (!(place >= 0 && place_is_key(sheet->view, place)) && !name_counts(search, name))
        place = PLACE_IGNORED;
    else if (place < 0 && search->leeway.may_differ && *name)
        place = add_column(search, name_index_spell(search->leeway.names, name) ?: name);
    else if (place < 0)
        problems_add(problems, sheet->header_line, name,
                     "was not in the workbook: keep your own columns on another sheet, or add one "
                     "to the dataset through updates/merge/ (--mode merge)");
    if (place >= 0 && sheet->counts[place])
        problems_add(problems, sheet->header_line, name, "is there twice");
    if (place >= 0)
        sheet->counts[place] = true;
    for (int none = PLACE_UNNAMED; sheet->places->len < cell->column;)
        g_array_append_val(sheet->places, none);
    g_array_append_val(sheet->places, place);
}

static bool take_header(Search *search, const SheetRow *row, GError **error)
{
    SavedSheet *sheet = search->sheet;
    size_t places = shown_count(sheet->view);
    sheet->header_line = row->line;
    sheet->counts = g_new0(bool, places + row->count);
    g_auto(Problems) problems = {0};
    for (size_t i = 0; i < row->count; i++)
        place_column(search, &row->cells[i], &problems);
    for (size_t place = 0; !search->leeway.may_differ && place < places; place++)
        if (!sheet->counts[place] && name_counts(search, name_at(sheet->view, place)))
            problems_add(&problems, row->line, name_at(sheet->view, place),
                         "is missing: put it back and hide it, or send only some columns through "
                         "updates/merge/ (--mode merge)");
    sheet->is_narrow =
        sheet->shown < search->leeway.newest->count || memchr(sheet->counts, false, places);
    return problems_check(&problems, ERROR_REFUSED, sheet->archive->name, error);
}

static bool search_row(void *data, const SheetRow *row, bool *done, GError **error)
{
    Search *search = data;
    bool is_header = row_is_header(search, row);
    if (is_header && !take_header(search, row, error))
        return false;
    *done = is_header || row->line >= HEADER_LINES;
    return true;
}

/* Its own sheet comes first, since a user may have added others with the same header. */
static bool find_header(Search *search, GError **error)
{
    SavedSheet *sheet = search->sheet;
    const GArray *entries = sheet->workbook->sheets;
    for (int own = 1; own >= 0; own--) {
        for (size_t i = 0; i < MIN(entries->len, SHEETS_SEARCHED); i++) {
            sheet->entry = &g_array_index(entries, SheetEntry, i);
            if (!sheet->entry->path || g_str_equal(sheet->entry->name, SHEET_NAME) != own)
                continue;
            if (!sheet_walk(sheet->archive, sheet->workbook, sheet->entry,
                            &(SheetHandlers){search_row, NULL}, search, error))
                return false;
            if (sheet->header_line)
                return true;
            if (own)
                return fail(error, ERROR_NOT_FOUND, "its sheet has lost its header");
        }
    }
    return fail(error, ERROR_NOT_FOUND, "none of its sheets has the header that it was made with");
}

SavedSheet *saved_sheet_open(const Archive *archive, const Schema *shown, ColumnLeeway leeway,
                             GError **error)
{
    g_autoptr(SavedSheet) sheet = g_new(SavedSheet, 1);
    *sheet = (SavedSheet){.archive = archive,
                          .workbook = workbook_open(archive, error),
                          .view = schema_copy(shown),
                          .shown = shown->count,
                          .places = g_array_new(false, false, sizeof(int))};
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t place = 0; place < shown_count(shown); place++)
        g_hash_table_insert(places, (char *)name_at(shown, place), GSIZE_TO_POINTER(place + 1));
    return sheet->workbook && find_header(&(Search){sheet, leeway, places}, error)
               ? g_steal_pointer(&sheet)
               : NULL;
}

void saved_sheet_free(SavedSheet *sheet)
{
    g_clear_pointer(&sheet->workbook, workbook_free);
    schema_unref(sheet->view);
    g_free(sheet->counts);
    g_array_unref(sheet->places);
    g_free(sheet);
}

static bool walk_row(void *data, const SheetRow *row, G_GNUC_UNUSED bool *done, GError **error)
{
    const Walk *walk = data;
    const SavedSheet *sheet = walk->sheet;
    if (row->line <= sheet->header_line)
        return true;
    memset(walk->cells, 0, shown_count(sheet->view) * sizeof *walk->cells);
    bool is_filled = false;
    for (const SheetCell *cell = row->cells; cell < row->cells + row->count; cell++) {
        int place = cell->column < sheet->places->len
                        ? g_array_index(sheet->places, int, cell->column)
                        : PLACE_UNNAMED;
        if (place == PLACE_UNNAMED && text_trim(cell->text).length)
            return refuse(error, sheet->archive->name, row->line,
                          "column %zu has a cell, but no name; keep notes on another sheet",
                          cell->column + 1);
        if (place < 0)
            continue;
        bool is_zero = cell->text.length == 1 && cell->text.bytes[0] == '0';
        if (cell->formula &&
            (!cell->text.length || (is_zero && sheet->workbook->wants_calculation)))
            return refuse(error, sheet->archive->name, row->line, NEVER_CALCULATED);
        /* A file's #N/A is a missing value, but here a failed lookup would erase a stored one. */
        if (cell->error) {
            g_autofree char *shown = text_excerpt(cell->text.bytes, cell->text.length);
            return refuse(error, sheet->archive->name, row->line,
                          "column \"%s\": the cell shows the error %s; correct it, or clear it",
                          name_at(sheet->view, place), shown);
        }
        walk->cells[place] = (SavedCell){
            token_of_saved(cell, place_is_date(sheet->view, place), sheet->workbook),
            cell->text.bytes, cell->text.length, cell->content == CONTENT_NUMBER, cell->percent};
        is_filled |= text_trim(cell->text).length > 0;
    }
    return cancel_check(error) &&
           (!is_filled || walk->visit(walk->data, row->line, walk->cells, error));
}

/* Merging empties all cells but the first, although the value seems to be in each. */
static bool walk_merged(void *data, const char *range, GError **error)
{
    const SavedSheet *sheet = ((const Walk *)data)->sheet;
    const char *last = strchr(range, ':') ? strchr(range, ':') + 1 : range;
    sheet_column_parse(&last);
    int64_t line = g_ascii_strtoll(last, NULL, 10);
    return line <= sheet->header_line ||
           refuse(error, sheet->archive->name, line, "cells are merged; unmerge and fill them");
}

bool saved_sheet_visit(const SavedSheet *sheet, SavedVisitor visit, void *data, GError **error)
{
    g_autofree SavedCell *cells = g_new(SavedCell, shown_count(sheet->view));
    return sheet_walk(sheet->archive, sheet->workbook, sheet->entry,
                      &(SheetHandlers){walk_row, walk_merged}, &(Walk){sheet, visit, data, cells},
                      error);
}
