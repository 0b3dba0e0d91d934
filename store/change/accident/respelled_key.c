/*
 * Keys are compared as text, so 7 beside 007, or 1.0 beside 1, would start a second series. Only a
 * column that has held a padded number can have such a pair. Its stored keys are read from the
 * newest, and only until each sent key is found, or the column's habit rules out another spelling.
 * Segments whose range of series has no room for any spelling of a sent key are passed over.
 */
#include "store/change/accident/checks.h"
#include "store/select/snapshot.h"
#include "store/value/number.h"

enum {
    KEYS_MOST = 100000, /* more distinct keys than this name events, not series */
    NUMBER_BYTES = 64,
    EXAMPLES_MOST = 5,
    KEYS_SPELLED_OUT_MOST = 1000,
};

typedef struct {
    const char *column;
    size_t key;         /* its place among the keys */
    GHashTable *sent;   /* the sent numbers that are not yet found among the stored */
    GHashTable *stored; /* the stored numbers seen so far */
    GHashTable *values; /* for the plain spelling of each of them, one of them */
    char *shape;        /* that all of them have, as "000" or "0.0"; empty if they differ */
    bool padded;        /* one of them is */
} Search;

static void search_clear(Search *search)
{
    g_hash_table_unref(search->sent);
    g_hash_table_unref(search->stored);
    g_hash_table_unref(search->values);
    g_free(search->shape);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

/* Adds @cell to @set if it is a number that is not there yet, and then lends its spelling. */
static const char *numbers_add(GHashTable *set, Cell cell)
{
    char buffer[CELL_PRINT_MAX], spelling[NUMBER_BYTES];
    Text text = cell_text(cell, buffer);
    if (!text.length || text.length >= NUMBER_BYTES)
        return NULL;
    *(char *)mempcpy(spelling, text.bytes, text.length) = '\0';
    if (g_hash_table_contains(set, spelling) || spelling[strspn(spelling, "0123456789.+-")] ||
        !number_is_valid(cell))
        return NULL;
    char *added = g_strdup(spelling);
    g_hash_table_add(set, added);
    return added;
}

/* 007 and 7.0 give 7. */
static char *plain_spelling(const char *number)
{
    const char *digits = number + strspn(number, "+-");
    digits += strspn(digits, "0");
    int length = (int)strlen(digits);
    if (strchr(digits, '.')) {
        while (digits[length - 1] == '0')
            length--;
        length -= digits[length - 1] == '.';
    }
    return g_strdup_printf("%s%.*s", *number == '-' ? "-" : "", length, digits);
}

static char *shape_of(const char *number)
{
    return g_strcanon(g_strdup(number), ".+-", '0');
}

static bool collect_sent(const Schema *view, const Block *block, size_t row, void *data)
{
    Search *search = data;
    numbers_add(search->sent, vector_get(&block->columns[schema_find(view, search->column)], row));
    return g_hash_table_size(search->sent) < KEYS_MOST;
}

static void note_stored(Search *search, Cell cell)
{
    const char *number = numbers_add(search->stored, cell);
    if (!number)
        return;
    g_hash_table_remove(search->sent, number);
    g_hash_table_insert(search->values, plain_spelling(number), (char *)number);
    search->padded |= number_has_spare_zeros(cell);
    g_autofree char *shape = shape_of(number);
    if (!search->shape)
        search->shape = g_steal_pointer(&shape);
    else if (!g_str_equal(shape, search->shape))
        *search->shape = '\0';
}

/* Among 001 to 100, the new key 999 is spelled like all the others. */
static gboolean follows_habit(void *number, G_GNUC_UNUSED void *value, void *data)
{
    const Search *search = data;
    g_autofree char *shape = shape_of(number);
    return search->padded && g_str_equal(shape, search->shape);
}

static bool search_goes_on(const Search *search)
{
    return g_hash_table_size(search->sent) && g_hash_table_size(search->stored) < KEYS_MOST;
}

/* Of a segment with one series, any row tells all. */
static bool search_segment(const Inspection *inspection, Search *search, const Segment *segment,
                           GError **error)
{
    g_autoptr(Schema) view = view_of_column(inspection->stored, NULL);
    Interval times =
        series_range_is_one(segment->series) ? interval_at(segment->times.to - 1) : INTERVAL_ALL;
    g_autoptr(Block) block = segment_read(inspection->draft->store, segment, view,
                                          &(RowFilter){.intervals = &times, .count = 1}, error);
    for (size_t row = block ? block->rows : 0; row-- && g_hash_table_size(search->sent);)
        note_stored(search, vector_get(&block->columns[view->keys[search->key]], row));
    g_hash_table_foreach_remove(search->sent, follows_habit, search);
    return block;
}

/* For 7, the series whose first key is 7, 07, 007 and so on, with or without decimals. */
static void footprint_add_padded(Footprint *footprint, const char *sign, const char *plain)
{
    g_autoptr(GString) whole = g_string_new(sign);
    g_string_append_len(whole, plain, (gssize)strcspn(plain, "."));
    for (; whole->len < NUMBER_BYTES; g_string_insert_c(whole, (gssize)strlen(sign), '0')) {
        g_autofree char *end = g_strconcat(whole->str, "/", NULL); /* "/" sorts just after "." */
        g_auto(SeriesRange)
            series = {series_key_of_cell(TYPE_TEXT, cell_of_text(whole->str, whole->len)),
                      series_key_of_cell(TYPE_TEXT, cell_of_text(end, whole->len + 1))};
        footprint_add_series(footprint, series);
    }
}

static void footprint_add_spellings(void *number, G_GNUC_UNUSED void *value, void *footprint)
{
    g_autofree char *plain = plain_spelling(number);
    if (*plain == '-') {
        footprint_add_padded(footprint, "-", plain + 1);
    } else {
        footprint_add_padded(footprint, "", plain);
        footprint_add_padded(footprint, "+", plain);
    }
}

/* The newest segment mostly settles it, as for the next rows of a feed. */
static bool search_stored(Inspection *inspection, Search *search, GError **error)
{
    g_autoptr(GPtrArray) all = inspection_segments(inspection, NULL, error);
    const Segment *newest = all ? all->pdata[all->len - 1] : NULL;
    if (!newest || (search_goes_on(search) && !search_segment(inspection, search, newest, error)))
        return false;
    if (!search_goes_on(search))
        return true;

    const Schema *stored = inspection->stored;
    g_autoptr(Footprint) spellings = NULL;
    if (!search->key && stored->columns[stored->keys[0]].type == TYPE_TEXT &&
        g_hash_table_size(search->sent) <= KEYS_SPELLED_OUT_MOST) {
        spellings = footprint_new();
        g_hash_table_foreach(search->sent, footprint_add_spellings, spellings);
    }
    g_autoptr(GPtrArray) segments = inspection_segments(inspection, spellings, error);
    for (size_t i = segments ? segments->len : 0; i-- && search_goes_on(search);)
        if (segments->pdata[i] != newest &&
            !search_segment(inspection, search, segments->pdata[i], error))
            return false;
    return segments;
}

static void report(Inspection *inspection, const Search *search)
{
    g_autoptr(GList) unknown =
        g_list_sort(g_hash_table_get_keys(search->sent), (GCompareFunc)strcmp);
    g_autoptr(GString) pairs = g_string_new(NULL);
    int count = 0;
    for (const GList *number = unknown; number; number = number->next) {
        g_autofree char *plain = plain_spelling(number->data);
        const char *stored = g_hash_table_lookup(search->values, plain);
        if (stored && count++ < EXAMPLES_MOST)
            g_string_append_printf(pairs, "%s\"%s\" for \"%s\"", count > 1 ? ", " : "",
                                   (const char *)number->data, stored);
    }
    if (count > EXAMPLES_MOST)
        g_string_append_printf(pairs, " and %d more", count - EXAMPLES_MOST);
    if (count)
        inspection_report(inspection, NULL, search->column,
                          "column \"%s\" has stored keys in a new spelling, as a spreadsheet or "
                          "pandas leaves them: %s. Columns in keys are compared as text, so these "
                          "rows would miss their series. Write the keys as they are stored",
                          search->column, pairs->str);
}

bool check_respelled_key(Inspection *inspection, GError **error)
{
    const Schema *schema = inspection->draft->schema;
    const Batch *batch = inspection->intake->batch;
    if (!inspection->stored ||
        (inspection->mode != MODE_DELETE && !inspection->stats->counts.added))
        return true;
    uint32_t padded = 0;
    for (size_t i = 0; batch->parts && i < batch->parts->len; i++)
        padded |= ((Part *)batch->parts->pdata[i])->padded_keys;
    for (size_t key = 0; batch->rows && key < schema->key_count; key++) {
        if (!(padded >> key & 1) &&
            !inspection->stored->columns[inspection->stored->keys[key]].padded)
            continue;
        g_auto(Search) search = {
            .column = schema->columns[schema->keys[key]].name,
            .key = key,
            .sent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
            .stored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
            .values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        };
        if (!visit_sent(inspection, NULL, collect_sent, &search, error) ||
            !search_stored(inspection, &search, error))
            return false;
        report(inspection, &search);
    }
    return true;
}
