/*
 * A sheet is chosen by its shape, and not by whether it can be read: a fault in the data must be
 * refused, rather than lead on to another sheet.
 */
#include "store/input/xlsx/xlsx.h"

#include "store/input/reader/reader.h"
#include "store/input/xlsx/rows.h"
#include "store/input/xlsx/sheet.h"

enum {
    TABLE_ROWS = 3, /* a cover sheet may have a line or two like a table's */
    SHEETS_SURVEYED = 256,
    SHEETS_NAMED = 12,
};

/* Counted only until the sheet is plainly a table. */
typedef struct {
    bool filled;
    int rows;  /* that start with a time, or have several figures */
    int dated; /* that have a time or a year among other cells */
} Survey;

typedef struct {
    const Archive *archive;
    const Workbook *workbook;
    size_t count;
    Survey surveys[SHEETS_SURVEYED];
} Book;

static const SheetEntry *entry_at(const Book *book, size_t index)
{
    return &g_array_index(book->workbook->sheets, SheetEntry, index);
}

static const Survey *survey_of(const Book *book, const SheetEntry *entry)
{
    return &book->surveys[entry - entry_at(book, 0)];
}

static bool is_table(const Survey *survey)
{
    return MAX(survey->rows, survey->dated) >= TABLE_ROWS;
}

static bool has_data(const Survey *survey)
{
    return survey->rows || is_table(survey);
}

/* Such as 2024, 13/03/2024 or Mar 2024, but not the 1 of a list of contents, or a sentence. */
static bool may_be_time(const SheetCell *cell)
{
    size_t digits = 0;
    for (size_t i = 0; i < cell->text.length; i++)
        digits += g_ascii_isdigit(cell->text.bytes[i]);
    return digits >= strlen("2024") && cell->text.length <= digits + strlen("September , ");
}

static bool survey_row(void *data, const SheetRow *row, bool *done, G_GNUC_UNUSED GError **error)
{
    Survey *survey = data;
    size_t figures = 0, times = 0;
    for (size_t i = 0; i < row->count; i++) {
        figures += sheet_cell_is_figure(&row->cells[i]);
        times += row->cells[i].content != CONTENT_NUMBER && may_be_time(&row->cells[i]);
    }
    survey->filled = true;
    if (row->count > 1) {
        survey->rows += figures > 1 || may_be_time(&row->cells[0]);
        survey->dated += times > 0;
    }
    *done = is_table(survey);
    return true;
}

/* One that cannot be walked counts as a table, so that its fault is told if it is its turn. */
static void survey_sheets(Book *book)
{
    for (size_t i = 0; i < book->count; i++) {
        const SheetEntry *entry = entry_at(book, i);
        if (entry->path && !sheet_walk(book->archive, book->workbook, entry,
                                       &(SheetHandlers){survey_row, NULL}, &book->surveys[i], NULL))
            book->surveys[i] = (Survey){true, TABLE_ROWS, 0};
    }
}

/* The sheets but @chosen that have data, or with @all those that have cells. NULL if none. */
static char *list_sheets(const Book *book, const SheetEntry *chosen, bool all)
{
    GString *list = g_string_new(NULL);
    size_t count = 0;
    for (size_t i = 0; i < book->count; i++) {
        const SheetEntry *entry = entry_at(book, i);
        if (entry != chosen && (all ? book->surveys[i].filled : has_data(&book->surveys[i])) &&
            count++ < SHEETS_NAMED)
            g_string_append_printf(list, "%s\"%s\"%s", list->len ? ", " : "", entry->name,
                                   entry->hidden ? " (hidden)" : "");
    }
    if (count > SHEETS_NAMED)
        g_string_append_printf(list, " and %zu more", count - SHEETS_NAMED);
    return g_string_free(list, !count);
}

static Source *open_sheet(const Book *book, const SheetEntry *entry, const ReadContext *context,
                          GError **error)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    g_auto(DelimitedText) table = {0};
    g_autofree char *others = list_sheets(book, entry, false);
    notes_add(notes, "sheet \"%s\"", entry->name);
    if (others)
        notes_add(notes, "other sheets with data, which `sheet` can choose: %s", others);
    if (!sheet_to_text(book->archive, book->workbook, entry, &table, notes, error))
        return NULL;
    table.sheet = true;
    Source *source = reader_open(&table, context, error);
    if (source)
        source_note(source, "%s", notes->str);
    return source;
}

/* By its name, or else by its place. */
static const SheetEntry *find_sheet(const Book *book, const char *name, GError **error)
{
    const GArray *sheets = book->workbook->sheets;
    for (size_t i = 0; i < sheets->len; i++) {
        if (entry_at(book, i)->path && names_match(entry_at(book, i)->name, name))
            return entry_at(book, i);
    }
    guint64 place;
    if (sheets->len && g_ascii_string_to_unsigned(name, 10, 1, sheets->len, &place, NULL) &&
        entry_at(book, place - 1)->path)
        return entry_at(book, place - 1);
    g_autofree char *names = list_sheets(book, NULL, true);
    error_set(error, ERROR_REFUSED, "%s has no sheet \"%s\", which `sheet` names; it has %s",
              book->archive->name, name, names ?: "none with cells");
    return NULL;
}

/* The first after @after with data, else with cells, which may be a header, else of all. */
static const SheetEntry *first_sheet(const Book *book, const SheetEntry *after)
{
    const SheetEntry *best = NULL;
    int best_rank = 0;
    for (size_t i = after ? after - entry_at(book, 0) + 1 : 0; i < book->count; i++) {
        const SheetEntry *entry = entry_at(book, i);
        int rank = has_data(&book->surveys[i]) ? 3 : book->surveys[i].filled ? 2 : 1;
        if (entry->path && !entry->hidden && rank > best_rank) {
            best = entry;
            best_rank = rank;
        }
    }
    return best;
}

static Source *open_first(const Book *book, const ReadContext *context, GError **error)
{
    const SheetEntry *entry = first_sheet(book, NULL);
    g_autoptr(GError) cause = NULL;
    Source *source = entry ? open_sheet(book, entry, context, &cause) : NULL;
    if (source)
        return source;
    bool empty = !entry || error_is(cause, ERROR_NO_ROWS), refused = error_is(cause, ERROR_REFUSED);
    /* A lone line of figures that makes no table may be a cover's "Period, from, to". */
    const SheetEntry *next = entry ? first_sheet(book, entry) : NULL;
    if (next && (empty || refused) && survey_of(book, entry)->rows == 1 &&
        is_table(survey_of(book, next)))
        return open_sheet(book, next, context, error);

    g_autofree char *others = list_sheets(book, entry, empty);
    if (!entry || (empty && others)) {
        error_set(error, ERROR_REFUSED, "%s has no visible sheet with rows%s%s",
                  book->archive->name, others ? "; `sheet` can choose from " : "", others ?: "");
        return NULL;
    }
    if (others && refused)
        error_append(cause, " (in sheet \"%s\"; `sheet` can choose from %s)", entry->name, others);
    error_pass(error, &cause);
    return NULL;
}

static Source *open_book(const Archive *archive, const ReadContext *context, GError **error)
{
    g_autoptr(Workbook) workbook = workbook_open(archive, error);
    if (!workbook)
        return NULL;
    Book book = {.archive = archive,
                 .workbook = workbook,
                 .count = MIN(workbook->sheets->len, SHEETS_SURVEYED)};
    survey_sheets(&book);
    if (!context->settings->sheet)
        return open_first(&book, context, error);
    const SheetEntry *entry = find_sheet(&book, context->settings->sheet, error);
    return entry ? open_sheet(&book, entry, context, error) : NULL;
}

Source *xlsx_open(const Archive *archive, const ReadContext *context, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Source *source = open_book(archive, context, &cause);
    if (error_is(cause, ERROR_NOT_FOUND))
        error_set(error, ERROR_REFUSED, "%s, so it is not a valid workbook", cause->message);
    else
        error_pass(error, &cause);
    return source;
}
