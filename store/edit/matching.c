/*
 * Rows can show the same key: under `duplicates = keep`, and in the hour that a zone's clocks
 * repeat. Such a group is matched by order or by content. Its rows may differ in what the sheet
 * does not show, their moment or other columns, and then a match that is in doubt is refused.
 */
#include "store/edit/matching.h"

#include "store/input/split/faults.h"

typedef struct {
    Token key, whole;
    int64_t time, number;
} Original;

typedef struct {
    const SavedSheet *sheet;
    Matching *matching;
    GArray *originals; /* by key, and then by number */
    Token *tokens;     /* of one row */
    int64_t last_intact;
    bool was_sorted; /* the user has changed the order of the rows */
} Matcher;

/* The originals and the saved rows that show one key. */
typedef struct {
    Original *originals;
    SavedRow *rows;
    size_t original_count, row_count;
} Group;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int originals_by_key(const void *one, const void *other)
{
    const Original *a = one, *b = other;
    return COMPARE(a->key, b->key) ?: COMPARE(a->number, b->number);
}

static int originals_by_content(const void *one, const void *other)
{
    return COMPARE(((const Original *)one)->whole, ((const Original *)other)->whole)
               ?: originals_by_key(one, other);
}

static int rows_by_line(const void *one, const void *other)
{
    return COMPARE(((const SavedRow *)one)->line, ((const SavedRow *)other)->line);
}

static int rows_by_key(const void *one, const void *other)
{
    return COMPARE(((const SavedRow *)one)->key, ((const SavedRow *)other)->key)
               ?: rows_by_line(one, other);
}

static int rows_by_content(const void *one, const void *other)
{
    return COMPARE(((const SavedRow *)one)->whole, ((const SavedRow *)other)->whole)
               ?: rows_by_line(one, other);
}

void tokens_of_shown(const SavedSheet *sheet, const ShownCell *cells, Token *tokens)
{
    const Schema *view = sheet->view;
    size_t shown = shown_place(view, sheet->shown);
    for (size_t place = 0; place < shown_count(view); place++)
        tokens[place] = place < shown && sheet->counts[place]
                            ? token_of_shown(&cells[place], place_is_date(view, place))
                            : 0;
}

bool edited_rows_check(const SavedSheet *sheet, size_t rows, GError **error)
{
    return rows * shown_count(sheet->view) <= EDITED_CELLS_MAX ||
           fail(error, ERROR_REFUSED,
                "%s: the edited rows have more cells than the limit of %d; edit less at a time",
                sheet->archive->name, EDITED_CELLS_MAX);
}

static void join_tokens(const Matcher *matcher, Token *key, Token *whole)
{
    const Schema *view = matcher->sheet->view;
    *key = *whole = 0;
    for (size_t place = 0; place < shown_count(view); place++) {
        *whole = token_join(*whole, matcher->tokens[place]);
        if (place_is_key(view, place))
            *key = token_join(*key, matcher->tokens[place]);
    }
}

static bool add_original(void *data, const Block *block, size_t row, const ShownCell *cells,
                         GError **error)
{
    Matcher *matcher = data;
    Original original = {.time = block->times[row], .number = matcher->originals->len};
    tokens_of_shown(matcher->sheet, cells, matcher->tokens);
    join_tokens(matcher, &original.key, &original.whole);
    g_array_append_val(matcher->originals, original);
    return matcher->originals->len < SHEET_ROWS ||
           fail(error, ERROR_NOT_FOUND, "it names more rows than a sheet holds");
}

/* The first original whose key is at least @key or, with @beyond, above it. */
static size_t originals_bound(const GArray *originals, Token key, bool beyond)
{
    size_t first = 0, end = originals->len;
    while (first < end) {
        size_t middle = (first + end) / 2;
        Token there = g_array_index(originals, Original, middle).key;
        if (there < key || (beyond && there == key))
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static Group group_of(const Matcher *matcher, Token key)
{
    size_t first = originals_bound(matcher->originals, key, false);
    size_t count = originals_bound(matcher->originals, key, true) - first;
    return (Group){.originals = count ? &g_array_index(matcher->originals, Original, first) : NULL,
                   .original_count = count};
}

static bool add_saved(void *data, int64_t line, const SavedCell *cells, GError **error)
{
    Matcher *matcher = data;
    Matching *matching = matcher->matching;
    size_t places = shown_count(matcher->sheet->view);
    SavedRow row = {.line = line, .original = NO_ORIGINAL};
    for (size_t place = 0; place < places; place++)
        matcher->tokens[place] = cells[place].token;
    join_tokens(matcher, &row.key, &row.whole);
    matching->saved_rows++;

    Group group = group_of(matcher, row.key);
    if (group.original_count == 1) {
        int64_t number = group.originals->number;
        matcher->was_sorted |= number < matcher->last_intact;
        matcher->last_intact = number;
        if (group.originals->whole == row.whole && !matching->is_intact[number])
            return matching->is_intact[number] = true;
    }
    row.cells = g_memdup2(cells, places * sizeof *cells);
    for (SavedCell *cell = row.cells; cell < row.cells + places; cell++)
        cell->text = g_string_chunk_insert_len(matching->texts, cell->text ?: "", cell->length);
    g_array_append_val(matching->edited, row);
    return edited_rows_check(matcher->sheet, matching->edited->len, error);
}

static void pair(Matcher *matcher, const Original *original, SavedRow *row)
{
    row->original = original->number;
    matcher->matching->is_intact[original->number] = original->whole == row->whole;
}

/* Returns how many it paired, and sets @has_twins if it had to choose among originals. */
static size_t pair_by_content(Matcher *matcher, Group group, bool *has_twins)
{
    qsort(group.originals, group.original_count, sizeof(Original), originals_by_content);
    qsort(group.rows, group.row_count, sizeof(SavedRow), rows_by_content);
    size_t paired = 0;
    SavedRow *row = group.rows, *end = row + group.row_count;
    for (size_t i = 0; i < group.original_count; i++) {
        const Original *original = &group.originals[i];
        while (row < end && row->whole < original->whole)
            row++;
        if (row < end && row->whole == original->whole) {
            pair(matcher, original, row++);
            paired++;
        } else if (i && original->whole == original[-1].whole) {
            *has_twins |= matcher->matching->is_intact[original[-1].number];
        }
    }
    qsort(group.originals, group.original_count, sizeof(Original), originals_by_key);
    qsort(group.rows, group.row_count, sizeof(SavedRow), rows_by_line);
    return paired;
}

static void pair_rest_by_order(Matcher *matcher, Group group)
{
    SavedRow *row = group.rows, *end = row + group.row_count;
    for (size_t i = 0; i < group.original_count; i++) {
        while (row < end && row->original != NO_ORIGINAL)
            row++;
        if (row < end && !matcher->matching->is_intact[group.originals[i].number])
            pair(matcher, &group.originals[i], row);
    }
}

static size_t count_intact_in_order(Group group)
{
    size_t intact = 0;
    for (size_t i = 0; i < group.original_count; i++)
        intact += group.originals[i].whole == group.rows[i].whole;
    return intact;
}

static bool match_group(Matcher *matcher, Group group, GError **error)
{
    bool has_twins = false;
    size_t count = group.original_count;
    size_t paired = count > 1 ? pair_by_content(matcher, group, &has_twins) : 0;
    bool seems_in_place = count > 1 && !matcher->was_sorted && group.row_count == count;
    if (seems_in_place && count_intact_in_order(group) >= paired) {
        for (size_t i = 0; i < count; i++)
            pair(matcher, &group.originals[i], &group.rows[i]);
        return true;
    }

    /* Values that are in each other's places may have been typed there, or sorted. */
    bool is_clear = count == 1 || (!seems_in_place && !has_twins &&
                                   (paired + 1 >= count || paired == group.row_count));
    const char *name = matcher->sheet->archive->name;
    if (!is_clear && group.originals[0].time != group.originals[count - 1].time)
        return refuse(error, name, group.rows->line,
                      "the clocks showed this time twice, and it is not clear which of its rows "
                      "is meant; write their times with their offsets, as in 02:00+01:00");
    if (!is_clear && matcher->sheet->is_narrow)
        return refuse(error, name, group.rows->line,
                      "several rows have this time and these keys, and without their other columns "
                      "it is not clear which is meant; edit them in a workbook with all columns");
    pair_rest_by_order(matcher, group);
    return true;
}

static bool match_groups(Matcher *matcher, GError **error)
{
    GArray *edited = matcher->matching->edited;
    g_array_sort(edited, rows_by_key);
    for (size_t first = 0; first < edited->len;) {
        SavedRow *rows = &g_array_index(edited, SavedRow, first);
        Group group = group_of(matcher, rows->key);
        group.rows = rows;
        for (; first < edited->len && rows[group.row_count].key == rows->key; first++)
            group.row_count++;
        if (group.original_count && !match_group(matcher, group, error))
            return false;
    }
    return true;
}

/* The rows of a group were kept until it was whole, though most are intact. */
static void forget_intact(Matching *matching)
{
    for (size_t i = matching->edited->len; i-- > 0;) {
        int64_t original = g_array_index(matching->edited, SavedRow, i).original;
        if (original != NO_ORIGINAL && matching->is_intact[original])
            g_array_remove_index_fast(matching->edited, i);
    }
    g_array_sort(matching->edited, rows_by_line);
}

static void saved_row_clear(void *row)
{
    g_free(((SavedRow *)row)->cells);
}

Matching *matching_new(const SavedSheet *sheet, Source *shown, GError **error)
{
    g_autoptr(Matching) matching = g_new(Matching, 1);
    *matching = (Matching){.edited = g_array_new(false, false, sizeof(SavedRow)),
                           .texts = g_string_chunk_new(BUFSIZ)};
    g_array_set_clear_func(matching->edited, saved_row_clear);
    g_autoptr(GArray) originals = g_array_new(false, false, sizeof(Original));
    g_autofree Token *tokens = g_new(Token, shown_count(sheet->view));
    Matcher matcher = {
        .sheet = sheet, .matching = matching, .originals = originals, .tokens = tokens};
    if (!shown_rows_visit(shown, add_original, &matcher, error))
        return NULL;
    g_array_sort(originals, originals_by_key);
    matching->shown_rows = originals->len;
    matching->is_intact = g_new0(bool, originals->len + 1);
    if (!saved_sheet_visit(sheet, add_saved, &matcher, error) || !match_groups(&matcher, error))
        return NULL;
    forget_intact(matching);
    return g_steal_pointer(&matching);
}

void matching_free(Matching *matching)
{
    g_array_unref(matching->edited);
    g_free(matching->is_intact);
    g_string_chunk_free(matching->texts);
    g_free(matching);
}
