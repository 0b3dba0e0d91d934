#include "store/change/accidents.h"

#include "store/select/cursor.h"

/* More distinct codes than this in one input are identifiers of events, not of series. */
enum {
    CODES_MAX = 100000
};

/* Returns false to stop. */
typedef bool (*CellVisitor)(Cell cell, void *data);

/* Takes @opened, and visits the cells of its column @name. */
static bool column_visit(Source *opened, const char *name, CellVisitor visit, void *data,
                         GError **error)
{
    g_autoptr(Source) source = opened;
    if (!source)
        return false;
    int column = schema_find(source->schema, name);
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        for (size_t row = 0; block && row < block->rows; row++)
            if (!visit(vector_get(&block->columns[column], row), data))
                return true;
        if (!block)
            return true;
    }
}

static Schema *view_of_column(const Schema *schema, const char *name)
{
    g_autofree bool *wanted = g_new0(bool, schema->count);
    wanted[schema_find(schema, name)] = true;
    return schema_select(schema, wanted);
}

static bool stored_visit(const Draft *draft, const char *name, CellVisitor visit, void *data,
                         GError **error)
{
    g_autoptr(Snapshot) parent =
        snapshot_open(draft->store, draft->parent->dataset, draft->parent->number, error);
    g_autoptr(Schema) view = view_of_column(draft->parent->schema, name);
    return parent &&
           column_visit(cursor_open(parent, INTERVAL_ALL, view), name, visit, data, error);
}

static bool sent_visit(const Batch *batch, const char *name, CellVisitor visit, void *data,
                       GError **error)
{
    g_autoptr(Schema) view = view_of_column(batch->schema, name);
    return column_visit(batch_replay(batch, view), name, visit, data, error);
}

/* Finds the one value of a column, other than any that is @ignored. */
typedef struct {
    const char *ignored;
    char *value;
    bool varies;
} Constant;

static bool cell_spells(Cell cell, const char *text)
{
    return text && cell_equal(cell, cell_of_text(text, strlen(text)));
}

static bool constant_visit(Cell cell, void *data)
{
    Constant *constant = data;
    if (cell_spells(cell, constant->ignored))
        return true;
    if (!constant->value)
        constant->value = cell_dup(cell);
    constant->varies = !cell_spells(cell, constant->value);
    return !constant->varies;
}

static void constant_clear(Constant *constant)
{
    g_free(constant->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Constant, constant_clear)

static bool column_check_second_series(const Draft *draft, const Batch *batch, const char *name,
                                       const char *input_name, GError **error)
{
    g_auto(Constant) stored = {0};
    if (!stored_visit(draft, name, constant_visit, &stored, error))
        return false;
    if (stored.varies || !stored.value)
        return true;
    g_auto(Constant) sent = {.ignored = stored.value};
    if (!sent_visit(batch, name, constant_visit, &sent, error))
        return false;
    if (sent.varies || !sent.value)
        return true;

    g_autofree char *old = text_excerpt(stored.value, strlen(stored.value));
    g_autofree char *new = text_excerpt(sent.value, strlen(sent.value));
    g_autofree char *keys = settings_join((const char *[]){name, NULL});
    return fail(
        error, ERROR_REFUSED,
        "%s: column \"%s\" has been \"%s\" in every row, and this would overwrite rows with "
        "\"%s\". If that is a second series, set keys = %s in dataset.ini; if it is a "
        "correction, set keys = none",
        input_name, name, old, new, keys);
}

bool accident_check_second_series(const Draft *draft, const Batch *batch, const MergeStats *stats,
                                  const char *input_name, GError **error)
{
    if (!draft->parent || draft->settings->keys || draft->schema->key_count)
        return true;
    for (size_t i = 0; i < draft->schema->count; i++) {
        const Column *column = &draft->schema->columns[i];
        if (column->type == TYPE_TEXT && stats->overwritten[i] > 1 &&
            !column_check_second_series(draft, batch, column->name, input_name, error))
            return false;
    }
    return true;
}

typedef struct {
    GHashTable *sent;    /* codes that were sent, and are not yet found among the stored */
    GHashTable *numbers; /* for each of them without its zeros: a stored code like it, or NULL */
} Codes;

/* The cell's text if it is all digits, or NULL. */
static char *code_of(Cell cell)
{
    if (cell.form != FORM_INTEGER && !(cell.form == FORM_TEXT && g_ascii_isdigit(cell.text[0])))
        return NULL;
    g_autofree char *text = cell_dup(cell);
    return text[strspn(text, "0123456789")] ? NULL : g_steal_pointer(&text);
}

static const char *code_number(const char *code)
{
    return code + strspn(code, "0");
}

static bool sent_code_visit(Cell cell, void *data)
{
    Codes *codes = data;
    char *code = code_of(cell);
    if (code && g_hash_table_add(codes->sent, code))
        g_hash_table_insert(codes->numbers, g_strdup(code_number(code)), NULL);
    return g_hash_table_size(codes->sent) < CODES_MAX;
}

static bool stored_code_visit(Cell cell, void *data)
{
    Codes *codes = data;
    g_autofree char *code = code_of(cell);
    if (code && g_hash_table_contains(codes->numbers, code_number(code))) {
        g_hash_table_remove(codes->sent, code);
        g_hash_table_insert(codes->numbers, g_strdup(code_number(code)), g_strdup(code));
    }
    return g_hash_table_size(codes->sent);
}

static bool column_check_lost_zeros(const Draft *draft, const Batch *batch, const char *name,
                                    Problems *problems, GError **error)
{
    g_autoptr(GHashTable) sent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Codes codes = {sent, numbers};
    if (!sent_visit(batch, name, sent_code_visit, &codes, error) ||
        !stored_visit(draft, name, stored_code_visit, &codes, error))
        return false;

    g_autoptr(GList) unknown = g_list_sort(g_hash_table_get_keys(sent), (GCompareFunc)strcmp);
    for (const GList *code = unknown; code; code = code->next) {
        const char *stored = g_hash_table_lookup(numbers, code_number(code->data));
        if (stored)
            problems_add(
                problems, 0, name,
                "the new key \"%s\" differs from the stored \"%s\" only by leading zeros, "
                "which spreadsheets drop. Columns in keys are compared as text: write \"%s\"",
                (const char *)code->data, stored, stored);
    }
    return true;
}

bool accident_check_lost_zeros(const Draft *draft, const Batch *batch, const char *input_name,
                               GError **error)
{
    if (!draft->parent || !schema_same_key(draft->parent->schema, draft->schema))
        return true;
    g_auto(Problems) problems = {0};
    for (size_t key = 0; key < draft->schema->key_count; key++) {
        const Column *column = &draft->schema->columns[draft->schema->keys[key]];
        if (column->padded &&
            !column_check_lost_zeros(draft, batch, column->name, &problems, error))
            return false;
    }
    return problems_check(&problems, ERROR_REFUSED, input_name, error);
}
