#include "store/change/merge/types.h"

#include "store/change/merge/conflict.h"
#include "store/select/cursor.h"

/* NULL while it has none. */
static const char *type_of(const Column *column)
{
    if (!column || column->type == TYPE_UNDECIDED)
        return NULL;
    return column->time.zoned ? "timestamp with a zone" : type_name(column->type);
}

static bool types_conflict(Trio trio)
{
    const char *base = type_of(trio.base), *ours = type_of(trio.ours),
               *theirs = type_of(trio.theirs);
    return ours && theirs && g_strcmp0(ours, theirs) && g_strcmp0(ours, base) &&
           g_strcmp0(theirs, base) &&
           !(type_is_numeric(trio.ours->type) && type_is_numeric(trio.theirs->type));
}

/* Whether the column should end with their type. */
static bool type_is_theirs(Trio trio, Preference preference)
{
    if (!trio.ours || !type_of(trio.theirs) || !g_strcmp0(type_of(trio.theirs), type_of(trio.ours)))
        return false;
    if (types_conflict(trio))
        return preference == PREFER_THEIRS;
    return !type_of(trio.ours) || !g_strcmp0(type_of(trio.ours), type_of(trio.base));
}

void merge_widen_type(const VersionMerge *merge, Trio trio, Column *column)
{
    if (types_conflict(trio))
        conflicts_add_column(merge->conflicts, trio.ours->name, "type", type_of(trio.base),
                             type_of(trio.ours), type_of(trio.theirs), NULL);
    bool is_kept = types_conflict(trio) && merge->preference == PREFER_OURS;
    if (!is_kept && (!type_of(trio.ours) || g_strcmp0(type_of(trio.theirs), type_of(trio.base))))
        column_join(column, trio.theirs);
}

/* A column that is to get their type. */
typedef struct {
    size_t column; /* of the draft */
    Column typed;
    char *misfit; /* NULL, or words for the first cell that @typed cannot hold as it is */
} Narrowing;

static void narrowing_clear(void *narrowing)
{
    g_free(((Narrowing *)narrowing)->misfit);
}

static void narrowing_try(Narrowing *narrowing, const Schema *view, const Block *block,
                          size_t column)
{
    ColumnType type = narrowing->typed.type;
    for (size_t row = 0; !narrowing->misfit && row < block->rows; row++) {
        char buffer[CELL_PRINT_MAX];
        Cell cell = vector_get(&block->columns[column], row);
        if (cell_equal(column_admit(&narrowing->typed, cell, buffer), cell) &&
            narrowing->typed.type == type)
            continue;
        g_autofree char *key = key_describe(view, block, row);
        g_autofree char *value = cell_dup(cell);
        g_autofree char *shown = text_excerpt(value, strlen(value));
        narrowing->misfit = g_strdup_printf("their type cannot hold \"%s\", at %s", shown, key);
    }
}

static bool narrowings_try(const Draft *draft, GArray *narrowings, GError **error)
{
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return false;
    Narrowing *first = (Narrowing *)narrowings->data, *end = first + narrowings->len;
    g_autofree bool *wanted = g_new0(bool, draft->schema->count);
    for (const Narrowing *at = first; at < end; at++)
        wanted[at->column] = true;
    g_autoptr(Schema) view = schema_select(draft->schema, wanted);
    g_autofree int *in_view = schema_pair(draft->schema, view);
    g_autoptr(Source) rows = cursor_over(draft->store, segments, INTERVAL_ALL, view);
    for (Block *next; source_next(rows, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return true;
        for (Narrowing *at = first; at < end; at++)
            narrowing_try(at, view, block, in_view[at->column]);
    }
    return false;
}

bool merge_narrow_types(Draft *draft, const VersionMerge *merge, GError **error)
{
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    g_autofree Trio *trios = trios_new(merge, schema);
    g_autoptr(GArray) narrowings = g_array_new(false, false, sizeof(Narrowing));
    g_array_set_clear_func(narrowings, narrowing_clear);
    for (size_t i = 0; i < schema->count; i++)
        if (type_is_theirs(trios[i], merge->preference) &&
            schema->columns[i].type != trios[i].theirs->type)
            g_array_append_vals(narrowings, &(Narrowing){i, *trios[i].theirs, NULL}, 1);
    if (narrowings->len && !narrowings_try(draft, narrowings, error))
        return false;
    for (size_t i = 0; i < narrowings->len; i++) {
        const Narrowing *narrowing = &g_array_index(narrowings, Narrowing, i);
        Column *column = &schema->columns[narrowing->column];
        Trio trio = trios[narrowing->column];
        if (narrowing->misfit)
            conflicts_add_column(merge->conflicts, column->name, "type", type_of(trio.base),
                                 type_of(trio.ours), type_of(trio.theirs), narrowing->misfit);
        else
            column_take_type(column, &narrowing->typed);
    }
    draft_set_schema(draft, schema);
    return true;
}
