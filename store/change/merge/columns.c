#include "store/change/merge/columns.h"

#include "store/change/drop_columns.h"
#include "store/change/merge/conflict.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"
#include "store/table/renames.h"
#include "store/table/unit.h"
#include "store/value/offsets.h"

/* One column in each version. It is NULL in those that lack it. */
typedef struct {
    const Column *base, *ours, *theirs;
} Trio;

static const Column *column_at(const Snapshot *snapshot, int index)
{
    return index < 0 ? NULL : &snapshot->version->schema->columns[index];
}

/* One for each column of @schema. */
static Trio *trios_new(const VersionMerge *merge, const Schema *schema)
{
    g_autofree int *in_base = schema_pair(schema, merge->base->version->schema);
    g_autofree int *in_ours = schema_pair(schema, merge->ours->version->schema);
    g_autofree int *in_theirs = schema_pair(schema, merge->theirs->version->schema);
    Trio *trios = g_new(Trio, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        trios[i] = (Trio){column_at(merge->base, in_base[i]), column_at(merge->ours, in_ours[i]),
                          column_at(merge->theirs, in_theirs[i])};
    return trios;
}

/* Whether theirs decides an @aspect that each version states as a text, or as NULL. */
static bool theirs_decides(const VersionMerge *merge, const char *column, const char *aspect,
                           const char *base, const char *ours, const char *theirs)
{
    if (!g_strcmp0(theirs, ours) || !g_strcmp0(theirs, base))
        return false;
    if (!g_strcmp0(ours, base))
        return true;
    conflicts_add_column(merge->conflicts, column, aspect, base, ours, theirs, NULL);
    return merge->preference == PREFER_THEIRS;
}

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

/* Revises the column @index of @schema, which both sides have. */
static void column_merge(const VersionMerge *merge, Trio trio, Schema *schema, size_t index)
{
    Column *column = &schema->columns[index];
    const char *name = trio.ours->name;
    if (theirs_decides(merge, name, "name", trio.base ? trio.base->name : NULL, name,
                       trio.theirs->name))
        schema_rename(schema, index, trio.theirs->name);

    const char *ours = column_unit(trio.ours), *theirs = column_unit(trio.theirs);
    if (!(ours && theirs && units_match(ours, theirs)) &&
        theirs_decides(merge, name, "unit", trio.base ? column_unit(trio.base) : NULL, ours,
                       theirs))
        column->unit = trio.theirs->unit;

    if (types_conflict(trio))
        conflicts_add_column(merge->conflicts, name, "type", type_of(trio.base), type_of(trio.ours),
                             type_of(trio.theirs), NULL);
    bool is_kept = types_conflict(trio) && merge->preference == PREFER_OURS;
    if (!is_kept && (!type_of(trio.ours) || g_strcmp0(type_of(trio.theirs), type_of(trio.base))))
        column_join(column, trio.theirs);
    column->padded |= trio.theirs->padded;
}

/* The keys of @snapshot, and its @column unless that is NULL. */
static Schema *view_of_column(const Schema *schema, const Column *column)
{
    g_autofree bool *wanted = g_new0(bool, schema->count + 1);
    if (column)
        wanted[column - schema->columns] = true;
    return schema_select(schema, wanted);
}

static size_t view_value_column(const Schema *view)
{
    size_t column = 0;
    while (schema_is_key(view, column))
        column++;
    return column;
}

/* Reports the first value that the side which still has a column wrote into it, if any. */
static bool column_report_written(const VersionMerge *merge, Trio trio, GError **error)
{
    const Snapshot *keeper = trio.ours ? merge->ours : merge->theirs;
    g_autoptr(Schema) view = view_of_column(keeper->version->schema, trio.ours ?: trio.theirs);
    size_t column = view_value_column(view);
    g_autoptr(Source) diff = diff_open(merge->base, keeper, INTERVAL_ALL, view);
    for (Block *next; source_next(diff, &next, error);) {
        g_autoptr(Block) block = next;
        for (size_t row = 0; block && row < block->rows; row++) {
            RowMark mark = block->marks[row];
            Cell value = vector_get(&block->columns[column], row), none = {.form = FORM_EMPTY};
            if ((mark != MARK_ADDED && mark != MARK_AFTER) || value.form == FORM_EMPTY)
                continue;
            Cell base = mark == MARK_AFTER ? vector_get(&block->columns[column], row - 1) : none;
            conflicts_add_cell(
                merge->conflicts,
                &(CellConflict){view, block, row, view->columns[column].name,
                                mark == MARK_AFTER ? &base : NULL, trio.ours ? &value : &none,
                                trio.ours ? &none : &value,
                                trio.ours ? "theirs has dropped the column, and ours wrote to it"
                                          : "ours has dropped the column, and theirs wrote to it"});
            return true;
        }
        if (!block)
            return true;
    }
    return false;
}

/* For a column of the base that one side has dropped. */
static bool column_decide_drop(const VersionMerge *merge, Trio trio, bool *stays, GError **error)
{
    const Column *kept = trio.ours ?: trio.theirs;
    g_assert(kept);
    int64_t earlier = merge->conflicts->count;
    if (!g_str_equal(kept->name, trio.base->name))
        conflicts_add_column(merge->conflicts, kept->name, "name", trio.base->name,
                             trio.ours ? kept->name : NULL, trio.theirs ? kept->name : NULL, NULL);
    else if (!column_report_written(merge, trio, error))
        return false;
    *stays = merge->conflicts->count > earlier &&
             merge->preference == (trio.ours ? PREFER_OURS : PREFER_THEIRS);
    return true;
}

/* NULL if it is left to the rows' offsets. */
static const char *zone_as_set(const Snapshot *snapshot)
{
    const TimeFormat *time = &snapshot->version->schema->time;
    return time->zone && !time->offsets ? zone_name(time->zone) : NULL;
}

static OffsetRun seconds_of(const Version *version)
{
    int64_t ticks = time_ticks_per_second(&version->schema->time);
    return (OffsetRun){floor_divide(version->times.from, ticks),
                       floor_divide(version->times.to - 1, ticks), 0};
}

static void time_merge(const VersionMerge *merge, Schema *schema)
{
    const Version *ours = merge->ours->version, *theirs = merge->theirs->version;
    const Schema *base = merge->base->version->schema;
    const TimeFormat *other = &theirs->schema->time;
    TimeFormat *time = &schema->time;
    if (other->precision > base->time.precision)
        time->precision = MAX(time->precision, other->precision);

    if (theirs_decides(merge, NULL, "timezone", zone_as_set(merge->base), zone_as_set(merge->ours),
                       zone_as_set(merge->theirs))) {
        time->zone = other->zone;
        time->offsets = other->offsets;
    } else if (time->offsets && other->offsets && time->offsets != other->offsets && theirs->rows) {
        time->zone = time->zone == other->zone ? time->zone : NULL;
        time->offsets = ours->rows ? offsets_join(time->offsets, seconds_of(ours), other->offsets,
                                                  seconds_of(theirs))
                                   : other->offsets;
    }
    if (theirs_decides(merge, ours->schema->time_name, "name", base->time_name,
                       ours->schema->time_name, theirs->schema->time_name)) {
        g_free(schema->time_name);
        schema->time_name = g_strdup(theirs->schema->time_name);
    }
}

/* Ours, revised and without those that go, which are flagged in @dropped. */
static Schema *ours_revise(const VersionMerge *merge, bool *dropped, GError **error)
{
    g_autoptr(Schema) schema = schema_copy(merge->ours->version->schema);
    g_autofree Trio *trios = trios_new(merge, schema);
    g_autofree bool *stays = g_new(bool, schema->count + 1);
    time_merge(merge, schema);
    for (size_t i = 0; i < schema->count; i++) {
        stays[i] = true;
        if (trios[i].theirs)
            column_merge(merge, trios[i], schema, i);
        else if (trios[i].base && !column_decide_drop(merge, trios[i], &stays[i], error))
            return NULL;
        dropped[i] = !stays[i];
    }
    return schema_select(schema, stays);
}

static bool theirs_add(const VersionMerge *merge, Schema *schema, GError **error)
{
    const Schema *theirs = merge->theirs->version->schema;
    g_autofree Trio *trios = trios_new(merge, theirs);
    for (const Trio *trio = trios; trio < trios + theirs->count; trio++) {
        bool comes = !trio->ours;
        if (comes && trio->base && !column_decide_drop(merge, *trio, &comes, error))
            return false;
        if (!comes)
            continue;
        Column column = *trio->theirs;
        column.id = ++schema->last_id;
        column.late = true;
        if (trio->base)
            column_join(&column, trio->base);
        schema_add(schema, &column);
    }
    return true;
}

static bool columns_are_namesakes(const Column *a, const Column *b)
{
    return a && b && names_match(a->name, b->name);
}

/* Names that differ only in case pass if one side already has them so. */
static bool names_collide(const Schema *schema, const Trio *trios, size_t a, size_t b)
{
    return g_str_equal(schema->columns[a].name, schema->columns[b].name) ||
           !(columns_are_namesakes(trios[a].ours, trios[b].ours) ||
             columns_are_namesakes(trios[a].theirs, trios[b].theirs));
}

static void names_check(VersionMerge *merge, const Schema *schema)
{
    int64_t earlier = merge->conflicts->count;
    g_autofree Trio *trios = trios_new(merge, schema);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->columns[i].name;
        char *folded = name_casefold(name);
        size_t twin = GPOINTER_TO_SIZE(g_hash_table_lookup(seen, folded));
        g_hash_table_insert(seen, folded, GSIZE_TO_POINTER(i + 1));
        Trio trio = trios[i];
        if ((twin && names_collide(schema, trios, twin - 1, i)) ||
            !g_strcmp0(name, schema->time_name))
            conflicts_add_column(
                merge->conflicts, name, "name", trio.base ? trio.base->name : NULL,
                trio.ours ? trio.ours->name : NULL, trio.theirs ? trio.theirs->name : NULL,
                "another column would have this name, so rename one of them first");
    }
    merge->is_blocked = merge->conflicts->count > earlier;
}

/* Fills a column that ours had dropped as the base had it, in the rows that ours still has. */
static bool column_refill(Draft *draft, const Snapshot *base, const Column *column, Spill *spill,
                          GError **error)
{
    g_autoptr(Schema) keys = view_of_column(base->version->schema, NULL);
    g_autoptr(Schema) view = view_of_column(base->version->schema, column);
    g_autoptr(Source) values = diff_open_sources(cursor_open(base, INTERVAL_ALL, keys),
                                                 cursor_open(base, INTERVAL_ALL, view));
    g_auto(Problems) removed_rows = {0};
    const Merge refill = {.changes = values, .some_columns = true, .preference = PREFER_OURS};
    return merge_rows_listing(draft, &refill, spill, &removed_rows, error);
}

bool merge_columns(Draft *draft, VersionMerge *merge, Spill *spill, GError **error)
{
    size_t count = draft->schema->count;
    g_autofree bool *dropped = g_new0(bool, count + 1);
    g_autoptr(Schema) schema = ours_revise(merge, dropped, error);
    if (!schema || !theirs_add(merge, schema, error))
        return false;
    if (schema->count > LIMIT_COLUMNS)
        return fail(error, ERROR_REFUSED, "a dataset may have at most %d columns", LIMIT_COLUMNS);
    names_check(merge, schema);
    if (merge->is_blocked)
        return true;

    if (memchr(dropped, true, count) && !draft_drop_columns(draft, dropped, spill, error))
        return false;
    settings_follow_renames(draft->settings, draft->schema, schema);
    draft_set_schema(draft, schema);
    g_autofree Trio *trios = trios_new(merge, schema);
    for (const Trio *trio = trios; trio < trios + schema->count; trio++)
        if (trio->base && !trio->ours &&
            !column_refill(draft, merge->base, trio->base, spill, error))
            return false;
    return true;
}

/* Sets @misfit to words for the first cell that @typed cannot hold as it is, or else to NULL. */
static bool column_find_misfit(const Draft *draft, size_t index, Column *typed, char **misfit,
                               GError **error)
{
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return false;
    g_autoptr(Schema) view = view_of_column(draft->schema, &draft->schema->columns[index]);
    size_t column = view_value_column(view);
    ColumnType type = typed->type;
    g_autoptr(Source) rows = cursor_over(draft->store, segments, INTERVAL_ALL, view);
    for (Block *next; source_next(rows, &next, error);) {
        g_autoptr(Block) block = next;
        for (size_t row = 0; block && row < block->rows; row++) {
            char buffer[CELL_PRINT_MAX];
            Cell cell = vector_get(&block->columns[column], row);
            if (cell_equal(column_admit(typed, cell, buffer), cell) && typed->type == type)
                continue;
            g_autofree char *key = key_describe(view, block, row);
            g_autofree char *value = cell_dup(cell);
            g_autofree char *shown = text_excerpt(value, strlen(value));
            *misfit = g_strdup_printf("their type cannot hold \"%s\", at %s", shown, key);
            return true;
        }
        if (!block)
            return true;
    }
    return false;
}

bool merge_narrow_types(Draft *draft, const VersionMerge *merge, GError **error)
{
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    g_autofree Trio *trios = trios_new(merge, schema);
    for (size_t i = 0; i < schema->count; i++) {
        Trio trio = trios[i];
        if (!type_is_theirs(trio, merge->preference) ||
            schema->columns[i].type == trio.theirs->type)
            continue;
        Column typed = *trio.theirs;
        g_autofree char *misfit = NULL;
        if (!column_find_misfit(draft, i, &typed, &misfit, error))
            return false;
        if (misfit)
            conflicts_add_column(merge->conflicts, schema->columns[i].name, "type",
                                 type_of(trio.base), type_of(trio.ours), type_of(trio.theirs),
                                 misfit);
        else
            column_take_type(&schema->columns[i], &typed);
    }
    draft_set_schema(draft, schema);
    return true;
}
