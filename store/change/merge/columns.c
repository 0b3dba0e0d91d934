#include "store/change/merge/columns.h"

#include "store/change/apply_settings.h"
#include "store/change/drop_columns.h"
#include "store/change/merge/conflict.h"
#include "store/change/merge/first_writes.h"
#include "store/change/merge/types.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"
#include "store/table/renames.h"
#include "store/table/unit.h"
#include "store/value/offsets.h"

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

/* The columns of one side whose new values would be lost, or would pass for another unit. */
typedef struct {
    const VersionMerge *merge;
    const Trio *trios;
    bool is_ours;
    GHashTable *written; /* gets each Column that has such a value */
} WriteCheck;

static void write_report(void *data, const FirstWrite *write)
{
    const WriteCheck *check = data;
    Trio trio = check->trios[write->column];
    bool is_ours = check->is_ours;
    const Column *own = is_ours ? trio.ours : trio.theirs;
    g_hash_table_add(check->written, (Column *)own);
    if (is_ours ? trio.theirs : trio.ours) {
        conflicts_add_column(check->merge->conflicts, own->name, "unit", trio.base->unit,
                             trio.ours->unit, trio.theirs->unit,
                             is_ours ? "ours wrote values in the old one"
                                     : "theirs wrote values in the old one");
        return;
    }
    const Cell *value = &write->value, none = {.form = FORM_EMPTY};
    conflicts_add_cell(
        check->merge->conflicts,
        &(CellConflict){write->view, write->block, write->row, own->name, write->base,
                        is_ours ? value : &none, is_ours ? &none : value,
                        is_ours ? "theirs has dropped the column, and ours wrote to it"
                                : "ours has dropped the column, and theirs wrote to it",
                        .line = 0});
}

static bool writes_check(const VersionMerge *merge, bool is_ours, GHashTable *written,
                         GError **error)
{
    const Snapshot *side = is_ours ? merge->ours : merge->theirs;
    const Schema *schema = side->version->schema;
    g_autofree Trio *trios = trios_new(merge, schema);
    g_autofree bool *wanted = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++) {
        const Column *base = trios[i].base, *own = &schema->columns[i];
        const Column *other = is_ours ? trios[i].theirs : trios[i].ours;
        wanted[i] = base && !schema_is_key(schema, i) &&
                    (other ? own->unit == base->unit && units_clash(base, other)
                           : g_str_equal(own->name, base->name));
    }
    return first_writes_visit(merge->base, side, wanted, write_report,
                              &(WriteCheck){merge, trios, is_ours, written}, error);
}

static bool unit_is_theirs(const VersionMerge *merge, Trio trio, GHashTable *written)
{
    if (g_hash_table_contains(written, trio.ours) || g_hash_table_contains(written, trio.theirs))
        return merge->preference == PREFER_THEIRS;
    const char *ours = column_unit(trio.ours), *theirs = column_unit(trio.theirs);
    return !(ours && theirs && units_match(ours, theirs)) &&
           theirs_decides(merge, trio.ours->name, "unit", trio.base ? column_unit(trio.base) : NULL,
                          ours, theirs);
}

/* Revises the column @index of @schema, which both sides have. */
static void column_merge(const VersionMerge *merge, Trio trio, GHashTable *written, Schema *schema,
                         size_t index)
{
    Column *column = &schema->columns[index];
    const char *name = trio.ours->name;
    if (theirs_decides(merge, name, "name", trio.base ? trio.base->name : NULL, name,
                       trio.theirs->name))
        schema_rename(schema, index, trio.theirs->name);
    if (unit_is_theirs(merge, trio, written))
        column->unit = trio.theirs->unit;

    merge_widen_type(merge, trio, column);
    column->padded |= trio.theirs->padded;
}

/* For a column of the base that one side has dropped. */
static bool dropped_column_stays(const VersionMerge *merge, Trio trio, GHashTable *written)
{
    const Column *kept = trio.ours ?: trio.theirs;
    g_assert(kept);
    bool is_renamed = !g_str_equal(kept->name, trio.base->name);
    if (is_renamed)
        conflicts_add_column(merge->conflicts, kept->name, "name", trio.base->name,
                             trio.ours ? kept->name : NULL, trio.theirs ? kept->name : NULL, NULL);
    return (is_renamed || g_hash_table_contains(written, kept)) &&
           merge->preference == (trio.ours ? PREFER_OURS : PREFER_THEIRS);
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

    if (theirs_decides(merge, NULL, "timezone", timezone_setting(base),
                       timezone_setting(ours->schema), timezone_setting(theirs->schema))) {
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
static Schema *ours_revise(const VersionMerge *merge, GHashTable *written, bool *dropped)
{
    g_autoptr(Schema) schema = schema_copy(merge->ours->version->schema);
    g_autofree Trio *trios = trios_new(merge, schema);
    g_autofree bool *stays = g_new(bool, schema->count + 1);
    time_merge(merge, schema);
    for (size_t i = 0; i < schema->count; i++) {
        stays[i] = true;
        if (trios[i].theirs)
            column_merge(merge, trios[i], written, schema, i);
        else if (trios[i].base)
            stays[i] = dropped_column_stays(merge, trios[i], written);
        dropped[i] = !stays[i];
    }
    return schema_select(schema, stays);
}

static void theirs_add(const VersionMerge *merge, GHashTable *written, Schema *schema)
{
    const Schema *theirs = merge->theirs->version->schema;
    g_autofree Trio *trios = trios_new(merge, theirs);
    for (const Trio *trio = trios; trio < trios + theirs->count; trio++) {
        if (trio->ours || (trio->base && !dropped_column_stays(merge, *trio, written)))
            continue;
        Column column = *trio->theirs;
        column.id = ++schema->last_id;
        column.late = true;
        if (trio->base)
            column_join(&column, trio->base);
        schema_add(schema, &column);
    }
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

/* Fills the columns that ours had dropped as the base had them, in the rows that ours still has. */
static bool columns_refill(Draft *draft, const VersionMerge *merge, Spill *spill, GError **error)
{
    const Snapshot *base = merge->base;
    const Schema *schema = base->version->schema;
    g_autofree int *in_ours = schema_pair(schema, merge->ours->version->schema);
    g_autofree int *in_draft = schema_pair(schema, draft->schema);
    g_autofree bool *is_back = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        is_back[i] = in_ours[i] < 0 && in_draft[i] >= 0;
    if (!memchr(is_back, true, schema->count))
        return true;
    g_autoptr(Schema) keys = schema_of_keys(schema);
    g_autoptr(Schema) view = schema_select(schema, is_back);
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
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    if (!writes_check(merge, true, written, error) || !writes_check(merge, false, written, error))
        return false;
    g_autoptr(Schema) schema = ours_revise(merge, written, dropped);
    theirs_add(merge, written, schema);
    if (schema->count > LIMIT_COLUMNS)
        return fail(error, ERROR_REFUSED, "a dataset may have at most %d columns", LIMIT_COLUMNS);
    names_check(merge, schema);
    if (merge->is_blocked)
        return true;

    if (memchr(dropped, true, count) && !draft_drop_columns(draft, dropped, spill, error))
        return false;
    settings_follow_renames(draft->settings, draft->schema, schema);
    draft_set_schema(draft, schema);
    return columns_refill(draft, merge, spill, error);
}
