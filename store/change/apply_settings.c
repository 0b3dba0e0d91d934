#include "store/change/apply_settings.h"

#include "store/base/problems.h"
#include "store/change/apply_units.h"
#include "store/change/draft/apply.h"
#include "store/change/intake/intake.h"
#include "store/change/obey_rules.h"
#include "store/change/stored_rows.h"
#include "store/select/cursor.h"
#include "store/table/renames.h"
#include "store/table/settings_ini.h"
#include "store/table/type_lists.h"

/* Leaves it to the column's cells to decide its type, when they are read again. */
static void column_reopen(Column *column)
{
    column_take_type(column, &(Column){.type = TYPE_UNDECIDED});
}

static bool keys_apply(Schema *schema, const Schema *stored, GStrv names, GError **error)
{
    schema->key_count = 0;
    for (; *names; names++) {
        g_autoptr(GError) cause = NULL;
        int column = schema_require(schema, *names, &cause);
        if (column < 0)
            return fail(error, ERROR_REFUSED, "keys: %s", cause->message);
        if (schema_is_key(schema, column) || schema->key_count == LIMIT_KEY_COLUMNS)
            return fail(error, ERROR_REFUSED, "keys must name at most %d columns, each once",
                        LIMIT_KEY_COLUMNS);
        schema->keys[schema->key_count++] = column;
        ColumnType type = schema->columns[column].type;
        if (!schema_is_key(stored, column) && (type == TYPE_NUMBER || type == TYPE_TEXT))
            column_reopen(&schema->columns[column]);
    }
    return schema->key_count || schema->time_name ||
           fail(error, ERROR_REFUSED, "with time = none, keys must name at least one column");
}

static void types_apply(Schema *schema, GStrv names, ColumnType type)
{
    for (; names && *names; names++) {
        int column = schema_find(schema, *names);
        if (column < 0 || schema->columns[column].type == type)
            continue;
        /* Only its cells tell a timestamp column's zone and precision. */
        column_reopen(&schema->columns[column]);
        if (type != TYPE_TIMESTAMP)
            schema->columns[column].type = type;
    }
}

static Schema *schema_as_set(const Schema *stored, const Settings *settings, GError **error)
{
    if (settings->time && settings_is_timeless(settings) != !stored->time_name) {
        error_set(error, ERROR_REFUSED,
                  "time = none cannot be set or unset once there is a version: make a new dataset");
        return NULL;
    }
    g_autoptr(Schema) schema = schema_copy(stored);
    if (settings->keys && !keys_apply(schema, stored, settings->keys, error))
        return NULL;
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++)
        types_apply(schema, settings->listed[type], type);
    if (settings->timezone && schema->time_name) {
        schema->time.zone = settings->timezone;
        schema->time.offsets = NULL;
        schema->time.zoned = true;
    }
    return g_steal_pointer(&schema);
}

/* What `missing` lists now and did not before. The strings are lent. */
static GPtrArray *markers_added(const Draft *draft)
{
    GPtrArray *added = g_ptr_array_new_null_terminated(1, NULL, true);
    for (GStrv marker = draft->settings->missing; marker && *marker; marker++)
        if (!cell_is_listed(cell_of_text(*marker, strlen(*marker)),
                            draft->dataset->settings->missing))
            g_ptr_array_add(added, *marker);
    return added;
}

const char *timezone_setting(const Schema *schema)
{
    return schema->time.zone && !schema->time.offsets ? zone_name(schema->time.zone) : NULL;
}

static bool draft_reread(Draft *draft, const Schema *schema, Spill *spill, GError **error)
{
    g_autoptr(GPtrArray) markers = markers_added(draft);
    g_auto(StoredRows) rows = {draft, schema, .new_markers = (GStrv)markers->pdata};
    g_autoptr(Settings) settings = settings_new();
    const Settings *given = draft->settings;
    settings_set(settings, "time", schema->time_name ? NULL : "none", NULL);
    settings_set(settings, "timezone", timezone_setting(schema), NULL);
    settings_set(settings, "decimal", settings_get(given, "decimal"), NULL);
    for (ColumnType type = TYPE_NUMBER; type < TYPE_COUNT; type++)
        settings_set(settings, type_name(type), settings_get(given, type_name(type)), NULL);
    /* Neither `first` nor `last` may drop a row that is already stored. */
    settings_set(settings, "duplicates", given->duplicates == DUPLICATES_KEEP ? "keep" : NULL,
                 NULL);

    const IntakeRequest request = {
        .plan = {schema, settings, MODE_REPLACE, false, STORED_ROWS},
        .context = {settings, schema, .scratch_directory = store_scratch_directory(draft->store)},
        .open = stored_rows_open,
        .open_data = &rows,
    };
    g_autoptr(Intake) intake = intake_read(&request, spill, error);
    bool paired = schema_same_key(draft->schema, schema);
    int64_t rows_before = draft->rows;
    g_auto(PatchStats) stats = stats_new(schema);
    if (!intake || (!paired && !draft_clear(draft, error)) ||
        !draft_apply(draft, intake->batch, intake->schema, CELLS_ALL, INTERVAL_ALL, &stats, error))
        return false;
    draft->resent = (Spans){0};
    if (!paired)
        draft->counts = (Counts){.removed = rows_before - draft->rows, .unchanged = draft->rows};
    return true;
}

/* The rows of @block that hold one of @markers in a number column, with those cells empty. */
static Block *rows_blanked(const Block *block, const Schema *schema, GStrv markers)
{
    g_autofree Pick *picks = g_new(Pick, block->rows);
    size_t rows = 0;
    for (uint32_t row = 0; row < block->rows; row++) {
        bool marked = false;
        for (size_t i = 0; i < block->count && !marked; i++)
            marked = column_has_markers(schema, i) &&
                     cell_is_listed(vector_get(&block->columns[i], row), markers);
        if (marked)
            picks[rows++] = (Pick){0, row};
    }
    Block *blanked = block_gather(&block, 1, picks, rows);
    for (size_t i = 0; i < block->count; i++)
        for (size_t row = 0; column_has_markers(schema, i) && row < rows; row++)
            if (cell_is_listed(vector_get(&blanked->columns[i], row), markers))
                vector_set(&blanked->columns[i], row, (Cell){.form = FORM_EMPTY});
    block_with_marks(blanked);
    return blanked;
}

/* Only new markers count, so that a revert can bring the values back for good. */
static bool draft_blank_missing(Draft *draft, Spill *spill, GError **error)
{
    g_autoptr(GPtrArray) markers = markers_added(draft);
    if (!markers->len || !draft->rows)
        return true;
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    if (!segments)
        return false;
    g_autoptr(Schema) schema = schema_ref(draft->schema);
    g_autoptr(Source) cursor = cursor_over(draft->store, segments, INTERVAL_ALL, schema);
    g_autoptr(Batch) edits = batch_new(schema, DUPLICATES_KEEP, spill);
    edits->edits = true;
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(cursor, &block, error))
            return false;
        if (!block)
            break;
        g_autoptr(Block) blanked = rows_blanked(block, schema, (GStrv)markers->pdata);
        if (blanked->rows && !batch_add(edits, blanked, error))
            return false;
    }
    g_auto(PatchStats) stats = stats_new(schema);
    if (!batch_finish(edits, error) || (edits->rows && !draft_apply(draft, edits, schema, CELLS_ALL,
                                                                    INTERVAL_NONE, &stats, error)))
        return false;
    draft->resent = (Spans){0};
    return true;
}

static bool draft_follow_general_settings(Draft *draft, bool replacing, Spill *spill,
                                          GError **error)
{
    if (!type_lists_check(draft->settings, error))
        return false;
    const Schema *stored = draft->schema;
    g_autoptr(Schema) schema = stored ? schema_as_set(stored, draft->settings, error) : NULL;
    if (!schema)
        return !stored;

    bool paired = schema_same_key(stored, schema), reread = !paired;
    for (size_t i = 0; i < schema->count; i++)
        reread |= column_is_converted(stored, schema, i);
    draft->restructured |=
        !paired || stored->time.zone != schema->time.zone || columns_differ(stored, schema);

    if (replacing && paired && reread) {
        /* The types are about to be decided anew; until then the old ones describe the rows. */
        for (size_t i = 0; i < schema->count; i++)
            column_take_type(&schema->columns[i], &stored->columns[i]);
    } else if (replacing && !paired) {
        if (!draft_clear(draft, error))
            return false;
    } else if (reread && draft->rows) {
        return draft_reread(draft, schema, spill, error);
    }
    for (size_t key = 0; !replacing && key < schema->key_count; key++) {
        Column *column = &schema->columns[schema->keys[key]];
        if (column->type == TYPE_UNDECIDED && !type_listed(draft->settings, column->name))
            column->type = TYPE_TEXT;
    }
    draft_set_schema(draft, schema);
    return replacing || draft_blank_missing(draft, spill, error);
}

bool draft_follow_settings(Draft *draft, bool replacing, Spill *spill, GError **error)
{
    if (!aliases_check(draft->settings, replacing ? NULL : draft->schema, error) ||
        !draft_follow_general_settings(draft, replacing, spill, error))
        return false;
    if (draft->schema)
        settings_follow_names(draft->settings, draft->schema);
    g_autofree char *text = settings_print(draft->settings, false);
    if (strlen(text) > LIMIT_SETTINGS_BYTES)
        return fail(error, ERROR_REFUSED, "the settings would be larger than the limit of 1 MiB");
    return replacing || draft_obey_new_rules(draft, spill, error);
}

void draft_follow_schema(Draft *draft)
{
    const Schema *schema = draft->schema;
    Settings *settings = draft->settings;
    if (!schema)
        return;

    const char *keys[LIMIT_KEY_COLUMNS + 1] = {0};
    bool same = (settings->keys ? g_strv_length(settings->keys) : 0) == schema->key_count;
    for (size_t key = 0; key < schema->key_count; key++) {
        keys[key] = schema->columns[schema->keys[key]].name;
        same = same && settings->keys && names_match(keys[key], settings->keys[key]);
    }
    if (!same) {
        g_autofree char *value = settings_join(keys);
        settings_set(settings, "keys", value, NULL);
    }
    const char *zone = timezone_setting(schema);
    if (schema->time_name &&
        g_strcmp0(zone, settings->timezone ? zone_name(settings->timezone) : NULL))
        settings_set(settings, "timezone", zone, NULL);
    if (settings_is_timeless(settings) != !schema->time_name)
        settings_set(settings, "time", schema->time_name ? NULL : "none", NULL);
    type_lists_follow(settings, schema);
    settings_follow_names(settings, schema);
    draft_take_units(draft);
}
