/* From the rows that matching found to differ, to typed rows with their keys. */
#include "store/change/apply_settings.h"
#include "store/edit/edits.h"
#include "store/edit/matching.h"
#include "store/input/reader/reader.h"
#include "store/input/reader/records.h"
#include "store/input/split/faults.h"
#include "store/select/cursor.h"
#include "store/table/key.h"

/* These describe a feed's files, and a workbook of the dataset's own is not one of them. */
static const char *const FILE_SETTINGS[] = {"separator",   "time_format", "encoding",
                                            "header_line", "names",       "years"};

typedef struct {
    const EditsRequest *request;
    const SavedSheet *sheet;
    Matching *matching;
    size_t places;

    /* The rows that it was made with and that are not intact. */
    Block *before;
    GArray *tokens;      /* for each of them, by place */
    int64_t *before_row; /* by the number of such a row */
    bool *is_present;    /* by number: the sheet has its key */
    int64_t visited;

    GHashTable *overwritten; /* see find_overwritten() */
    Block *typed;            /* the edited cells as they were read, by line */
    Schema *schema;
} Reading;

static void reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->matching, matching_free);
    block_unref(reading->before);
    g_array_unref(reading->tokens);
    g_free(reading->before_row);
    g_free(reading->is_present);
    g_hash_table_unref(reading->overwritten);
    block_unref(reading->typed);
    schema_unref(reading->schema);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static Source *open_shown(const Reading *reading)
{
    return select_open(reading->request->base, reading->request->selection);
}

static const SavedRow *edited_row(const Reading *reading, size_t index)
{
    return &g_array_index(reading->matching->edited, SavedRow, index);
}

static bool add_before(void *data, const Block *block, size_t row, const ShownCell *cells,
                       G_GNUC_UNUSED GError **error)
{
    Reading *reading = data;
    Block *before = reading->before;
    int64_t number = reading->visited++;
    if (reading->matching->is_intact[number])
        return true;
    reading->before_row[number] = (int64_t)before->rows;
    g_array_set_size(reading->tokens, (before->rows + 1) * reading->places);
    tokens_of_shown(reading->sheet, cells,
                    &g_array_index(reading->tokens, Token, before->rows * reading->places));
    for (size_t i = 0; i < before->count; i++)
        vector_set(&before->columns[i], before->rows,
                   i < block->count ? vector_get(&block->columns[i], row) : (Cell){0});
    block_append_keys(before, block, row, 1);
    return true;
}

static bool read_before(Reading *reading, GError **error)
{
    const Matching *matching = reading->matching;
    size_t numbers = (size_t)matching->shown_rows, rows = 0;
    for (size_t number = 0; number < numbers; number++)
        rows += !matching->is_intact[number];
    if (!edited_rows_check(reading->sheet, rows, error))
        return false;
    reading->before = block_new(reading->schema->count, rows);
    reading->before_row = g_new(int64_t, numbers + 1);
    reading->is_present = g_memdup2(matching->is_intact, numbers + 1);
    for (size_t i = 0; i < matching->edited->len; i++)
        if (edited_row(reading, i)->original != NO_ORIGINAL)
            reading->is_present[edited_row(reading, i)->original] = true;
    g_autoptr(Source) shown = rows ? open_shown(reading) : NULL;
    return !shown || shown_rows_visit(shown, add_before, reading, error);
}

static const Token *tokens_before(const Reading *reading, size_t row)
{
    return &g_array_index(reading->tokens, Token, row * reading->places);
}

static bool cell_is_edited(const Reading *reading, const SavedRow *row, size_t place)
{
    Token token = row->cells[place].token;
    return row->original == NO_ORIGINAL ||
           (token != tokens_before(reading, reading->before_row[row->original])[place] &&
            (token || !reading->request->only_fills));
}

static void *value_name(size_t place, Token token)
{
    return GSIZE_TO_POINTER(token_join(place, token));
}

static void note_overwritten(Reading *reading, size_t column, size_t row)
{
    const Vector *vector = &reading->before->columns[column];
    size_t place = shown_place(reading->schema, column);
    void *name = value_name(place, tokens_before(reading, row)[place]), *earlier;
    if (!g_hash_table_lookup_extended(reading->overwritten, name, NULL, &earlier))
        g_hash_table_insert(reading->overwritten, name, GSIZE_TO_POINTER(row + 1));
    else if (earlier && !vector_cells_equal(vector, row, vector, GPOINTER_TO_SIZE(earlier) - 1))
        g_hash_table_insert(reading->overwritten, name, NULL);
}

/*
 * A value that leaves its cell and turns up in another of its column has moved, as when a time is
 * corrected, and keeps the digits that the sheet did not show. This notes a row of `before` for
 * each that has left, counting from 1, or 0 if several look alike.
 */
static void find_overwritten(Reading *reading)
{
    g_autofree const SavedRow **saved = g_new0(const SavedRow *, reading->before->rows + 1);
    for (size_t i = 0; i < reading->matching->edited->len; i++)
        if (edited_row(reading, i)->original != NO_ORIGINAL)
            saved[reading->before_row[edited_row(reading, i)->original]] = edited_row(reading, i);
    for (size_t row = 0; row < reading->before->rows; row++) {
        for (size_t column = 0; column < reading->schema->count; column++) {
            size_t place = shown_place(reading->schema, column);
            if (!schema_is_key(reading->schema, column) && tokens_before(reading, row)[place] &&
                (!saved[row] || cell_is_edited(reading, saved[row], place)))
                note_overwritten(reading, column, row);
        }
    }
}

/* The row of `before` that the cell at @place comes from, or -1 if it was typed. */
static int64_t cell_origin(const Reading *reading, const SavedRow *row, size_t place)
{
    if (!cell_is_edited(reading, row, place))
        return reading->before_row[row->original];
    void *moved =
        g_hash_table_lookup(reading->overwritten, value_name(place, row->cells[place].token));
    return (int64_t)GPOINTER_TO_SIZE(moved) - 1;
}

static bool cell_is_typed(const Reading *reading, const SavedRow *row, size_t place)
{
    return row->cells[place].token && cell_origin(reading, row, place) < 0;
}

static bool row_needs_reading(const Reading *reading, const SavedRow *row)
{
    for (size_t place = 0; place < reading->places; place++)
        if (row->original == NO_ORIGINAL || cell_is_typed(reading, row, place))
            return true;
    return false;
}

/* A known key is given as it is stored, since its wall time alone may mean two moments. */
static void record_known_key(const Reading *reading, size_t row, size_t place, Records *records)
{
    const Schema *schema = reading->schema;
    size_t timed = schema->time_name != NULL;
    g_autofree char *text =
        place < timed ? time_dup(&schema->time, reading->before->times[row])
                      : cell_dup(vector_get(&reading->before->columns[place - timed], row));
    records_add_field(records, text, strlen(text));
}

static bool record_row(const Reading *reading, const SavedRow *row, Records *records,
                       GError **error)
{
    if (!records_skip_to(records, row->line, error))
        return false;
    for (size_t place = 0; place < reading->places; place++) {
        const SavedCell *cell = &row->cells[place];
        bool is_typed = cell_is_typed(reading, row, place);
        if (is_typed && cell->is_percent)
            records_note_fraction(records);
        if (row->original != NO_ORIGINAL && place_is_key(reading->schema, place))
            record_known_key(reading, reading->before_row[row->original], place, records);
        else if (is_typed && cell->is_number)
            records_add_number(records, cell->text, cell->length);
        else
            records_add_field(records, cell->text, is_typed ? cell->length : 0);
    }
    return records_end_row(records, error);
}

/* The time and the keys go by the names, and the zone, that they had in the workbook's version. */
static Settings *reading_settings(const Reading *reading)
{
    const Schema *schema = reading->schema;
    Settings *settings = settings_copy(reading->request->settings);
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_SETTINGS); i++)
        settings_set(settings, FILE_SETTINGS[i], NULL, NULL);
    const char *key_names[LIMIT_KEY_COLUMNS + 1] = {NULL};
    for (size_t key = 0; key < schema->key_count; key++)
        key_names[key] = schema->columns[schema->keys[key]].name;
    g_autofree char *keys = settings_join(key_names);
    g_autofree char *time = settings_join((const char *[]){schema->time_name, NULL});
    settings_set(settings, "keys", keys, NULL);
    settings_set(settings, "time", schema->time_name ? time : "none", NULL);
    if (schema->time_name)
        settings_set(settings, "timezone", timezone_setting(schema), NULL);
    return settings;
}

/* Widens the types to hold what was @read. A column that was not read must not pass for empty. */
static bool take_types(Reading *reading, const Schema *read, GError **error)
{
    Schema *schema = reading->schema;
    g_autofree int *sources = schema_map(schema, read);
    for (size_t i = 0; i < schema->count; i++) {
        Column *column = &schema->columns[i];
        if (sources[i] < 0)
            return refuse(error, reading->sheet->archive->name, reading->sheet->header_line,
                          "no column can be called \"%s\" here; rename it", column->name);
        if (!schema_is_key(schema, i) || column->type == TYPE_TIMESTAMP)
            column_join(column, &read->columns[sources[i]]);
    }
    schema->time.precision = MAX(schema->time.precision, read->time.precision);
    return true;
}

static bool drain(Reading *reading, Source *source, GError **error)
{
    for (;;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Block) block = NULL;
        source_next(source, &block, &cause);
        if (error_is(cause, ERROR_REREAD)) {
            reading->typed->rows = 0;
            continue;
        }
        if (!block)
            return error_pass(error, &cause);
        g_autofree int *sources = schema_map(reading->schema, source->schema);
        g_autoptr(Block) arranged = block_arrange(block, sources, reading->schema->count);
        block_append(reading->typed, arranged, 0, arranged->rows);
    }
}

static bool read_records(Reading *reading, Records *records, int64_t first_line, GError **error)
{
    g_auto(DelimitedText) table = {0};
    if (!records_to_text(records, &table, error))
        return false;
    table.sheet = true;
    table.first_line = first_line;
    g_autoptr(Settings) settings = reading_settings(reading);
    const Version *base = reading->request->base->version;
    ReadContext context = {.settings = settings,
                           .known = reading->sheet->view,
                           .scratch_directory = reading->sheet->archive->scratch_directory,
                           .stored_times = base->times};
    g_autoptr(GError) cause = NULL;
    g_autoptr(Source) source = reader_open(&table, &context, &cause);
    if (source && drain(reading, source, &cause))
        take_types(reading, source->schema, &cause);
    /* Each row that was passed over is refused by its line. */
    return error_is(cause, ERROR_NO_ROWS) || error_pass(error, &cause);
}

static bool read_typed(Reading *reading, GError **error)
{
    const Archive *archive = reading->sheet->archive;
    const Schema *schema = reading->schema;
    find_overwritten(reading);
    reading->typed = block_new(schema->count, 0);
    g_autoptr(Records) records = records_new(archive->name, archive->scratch_directory, error);
    if (!records)
        return false;
    if (schema->time_name)
        records_add_column(records, schema->time_name, HINT_NONE);
    for (size_t i = 0; i < schema->count; i++)
        records_add_column(records, schema->columns[i].name, HINT_NONE);
    int64_t first_line = 0;
    for (size_t i = 0; i < reading->matching->edited->len; i++) {
        if (!row_needs_reading(reading, edited_row(reading, i)))
            continue;
        first_line = first_line ?: edited_row(reading, i)->line;
        if (!record_row(reading, edited_row(reading, i), records, error))
            return false;
    }
    return !first_line || read_records(reading, records, first_line, error);
}

/* @typed_row is only used for cells that were typed. */
static Cell cell_after(const Reading *reading, const SavedRow *row, size_t column, size_t typed_row)
{
    size_t place = shown_place(reading->schema, column);
    const Vector *before = &reading->before->columns[column];
    int64_t origin = cell_origin(reading, row, place);
    if (origin >= 0 || !row->cells[place].token)
        return origin >= 0 ? vector_get(before, origin) : (Cell){0};
    Cell typed = vector_get(&reading->typed->columns[column], typed_row);
    if (row->original == NO_ORIGINAL)
        return typed;
    Cell stored = vector_get(before, reading->before_row[row->original]);
    return type_values_equal(reading->schema->columns[column].type, stored, typed) ? stored : typed;
}

/* Appends each edited row to @changed or, if its key is new, to @added. */
static bool build_rows(const Reading *reading, Block *changed, Block *added, GError **error)
{
    const Block *typed = reading->typed;
    for (size_t i = 0, typed_row = 0; i < reading->matching->edited->len; i++) {
        const SavedRow *row = edited_row(reading, i);
        bool is_read = row_needs_reading(reading, row), is_new = row->original == NO_ORIGINAL;
        if (is_read && (typed_row == typed->rows || typed->lines[typed_row] != row->line))
            return refuse(error, reading->sheet->archive->name, row->line,
                          "this is no row of data; keep totals and notes on another sheet");
        Block *block = is_new ? added : changed;
        for (size_t column = 0; column < block->count; column++)
            vector_set(&block->columns[column], block->rows,
                       cell_after(reading, row, column, typed_row));
        block_append_keys(block, is_new ? typed : reading->before,
                          is_new ? typed_row : (size_t)reading->before_row[row->original], 1);
        block_with_lines(block)[block->rows - 1] = row->line;
        typed_row += is_read;
    }
    return true;
}

/* Gives the row @row of @added an ordinal above @taken, if the dataset keeps rows with one key. */
static bool place_after(const Reading *reading, Block *added, size_t row, int64_t taken,
                        GError **error)
{
    if (reading->request->settings->duplicates == DUPLICATES_KEEP) {
        block_with_ordinals(added)[row] = MAX(block_ordinal(added, row), taken + 1);
        return true;
    }
    g_autofree char *key = key_describe(reading->schema, added, row);
    return refuse(error, reading->sheet->archive->name, added->lines[row],
                  "the sheet has another row for %s; change that one instead", key);
}

/* The last stored row that has the key of a new one. */
typedef struct {
    bool is_found;
    int64_t number, ordinal;
} Namesake;

/* Takes @stored. Returns one for each of the sorted rows of @added. */
static Namesake *namesakes_find(const Schema *schema, Source *stored, const Block *added,
                                GError **error)
{
    g_autoptr(Source) source = stored;
    g_autofree Namesake *found = g_new0(Namesake, added->rows);
    for (size_t number = 0, next = 0; next < added->rows;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return NULL;
        if (!block)
            break;
        for (size_t row = 0; row < block->rows; row++, number++) {
            while (next < added->rows && row_compare_key(schema, added, next, block, row) < 0)
                next++;
            if (next < added->rows && !row_compare_key(schema, added, next, block, row))
                found[next] = (Namesake){true, (int64_t)number, block_ordinal(block, row)};
        }
    }
    return g_steal_pointer(&found);
}

/* Holds the sorted new rows against the version's, shown or not, and against each other. */
static bool place_added(const Reading *reading, Block *added, GError **error)
{
    const Schema *schema = reading->schema;
    const EditsRequest *request = reading->request;
    bool keeps = request->settings->duplicates == DUPLICATES_KEEP;
    g_autoptr(Schema) view = selection_shown(request->selection, request->base->version->schema);
    Interval times = {added->times[0], added->times[added->rows - 1] + 1};
    g_autofree Namesake *shown = namesakes_find(schema, open_shown(reading), added, error);
    g_autofree Namesake *stored =
        shown ? namesakes_find(schema, cursor_open(request->base, times, view), added, error)
              : NULL;
    if (!stored)
        return false;
    for (size_t row = 0; row < added->rows; row++) {
        if (!stored[row].is_found)
            continue;
        if (!keeps && !shown[row].is_found) {
            g_autofree char *key = key_describe(schema, added, row);
            return refuse(error, reading->sheet->archive->name, added->lines[row],
                          "%s is stored already, outside the rows that this workbook is for", key);
        }
        if ((keeps || reading->is_present[shown[row].number]) &&
            !place_after(reading, added, row, stored[row].ordinal, error))
            return false;
    }
    for (size_t row = 1; row < added->rows; row++)
        if (!row_compare_key(schema, added, row - 1, added, row) &&
            !place_after(reading, added, row, block_ordinal(added, row - 1), error))
            return false;
    return true;
}

typedef struct {
    const Schema *schema;
    const Block *block;
} Sorting;

static int picks_compare(const void *a, const void *b, void *data)
{
    const Sorting *sorting = data;
    return row_compare(sorting->schema, sorting->block, ((const Pick *)a)->row, sorting->block,
                       ((const Pick *)b)->row);
}

/* Unlike block_sort(), this goes by the ordinals too. Equal rows keep their order. */
static Block *rows_in_order(const Schema *schema, const Block *block)
{
    g_autoptr(GArray) picks = g_array_sized_new(false, false, sizeof(Pick), block->rows + 1);
    for (Pick pick = {0, 0}; pick.row < block->rows; pick.row++)
        g_array_append_val(picks, pick);
    g_array_sort_with_data(picks, picks_compare, &(Sorting){schema, block});
    return block_gather(&block, 1, (const Pick *)picks->data, block->rows);
}

static Block *build_after(const Reading *reading, GError **error)
{
    const Schema *schema = reading->schema;
    g_autoptr(Block) all = block_new(schema->count, reading->matching->edited->len);
    g_autoptr(Block) unsorted = block_new(schema->count, reading->typed->rows);
    if (!build_rows(reading, all, unsorted, error))
        return NULL;
    g_autoptr(Block) added = rows_in_order(schema, unsorted);
    if (added->rows && !place_added(reading, added, error))
        return NULL;
    block_append(all, added, 0, added->rows);
    return rows_in_order(schema, all);
}

bool edits_read(const EditsRequest *request, Edits *edits, SheetSizes *sizes, GError **error)
{
    const SavedSheet *sheet = request->sheet;
    g_auto(Reading) reading = {.request = request,
                               .sheet = sheet,
                               .places = shown_count(sheet->view),
                               .tokens = g_array_new(false, false, sizeof(Token)),
                               .overwritten = g_hash_table_new(NULL, NULL),
                               .schema = schema_copy(sheet->view)};
    g_autoptr(Source) shown = open_shown(&reading);
    if (!(reading.matching = matching_new(sheet, shown, error)) || !read_before(&reading, error) ||
        !read_typed(&reading, error))
        return false;
    Block *after = build_after(&reading, error);
    if (!after)
        return false;
    *sizes = (SheetSizes){reading.matching->shown_rows, reading.matching->saved_rows};
    *edits = (Edits){g_steal_pointer(&reading.schema), g_steal_pointer(&reading.before), after};
    return true;
}
