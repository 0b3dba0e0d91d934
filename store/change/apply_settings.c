#include "store/change/apply_settings.h"

#include "store/base/problems.h"
#include "store/change/draft/apply.h"
#include "store/change/intake/intake.h"
#include "store/change/stored_rows.h"
#include "store/select/cursor.h"

static bool keys_apply(Schema *schema, GStrv names, GError **error)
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
        schema->columns[column].type = TYPE_TEXT;
    }
    return schema->key_count || schema->time_name ||
           fail(error, ERROR_REFUSED, "with time = none, keys must name at least one column");
}

static bool types_are_consistent(const Settings *settings, GError **error)
{
    for (GStrv name = settings->number; name && *name; name++)
        if (settings_lists(settings->text, *name) || settings_lists(settings->keys, *name))
            return fail(error, ERROR_REFUSED,
                        "\"%s\" is listed in number, and also in text or keys: keep one", *name);
    return true;
}

static void types_apply(Schema *schema, GStrv names, ColumnType type)
{
    for (; names && *names; names++) {
        int column = schema_find(schema, *names);
        if (column >= 0 && !schema_is_key(schema, column))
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
    if (settings->keys && !keys_apply(schema, settings->keys, error))
        return NULL;
    types_apply(schema, settings->text, TYPE_TEXT);
    types_apply(schema, settings->number, TYPE_NUMBER);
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

/* NULL if the zone is left to the rows' offsets. */
static const Zone *zone_as_set(const Schema *schema)
{
    return schema->time.offsets ? NULL : schema->time.zone;
}

static bool draft_reread(Draft *draft, const Schema *schema, Spill *spill, GError **error)
{
    g_autoptr(GPtrArray) markers = markers_added(draft);
    g_auto(StoredRows) rows = {draft, schema, .new_markers = (GStrv)markers->pdata};
    g_autoptr(Settings) settings = settings_new();
    const Settings *given = draft->settings;
    settings_set(settings, "time", schema->time_name ? NULL : "none", NULL);
    const Zone *zone = zone_as_set(schema);
    settings_set(settings, "timezone", zone ? zone_name(zone) : NULL, NULL);
    settings_set(settings, "decimal", settings_get(given, "decimal"), NULL);
    settings_set(settings, "number", settings_get(given, "number"), NULL);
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
    g_auto(MergeStats) stats = stats_new(schema);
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
            marked = schema->columns[i].type == TYPE_NUMBER &&
                     cell_is_listed(vector_get(&block->columns[i], row), markers);
        if (marked)
            picks[rows++] = (Pick){0, row};
    }
    Block *blanked = block_gather(&block, 1, picks, rows);
    for (size_t i = 0; i < block->count; i++)
        for (size_t row = 0; schema->columns[i].type == TYPE_NUMBER && row < rows; row++)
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
    g_auto(MergeStats) stats = stats_new(schema);
    if (!batch_finish(edits, error) || (edits->rows && !draft_apply(draft, edits, schema, CELLS_ALL,
                                                                    INTERVAL_NONE, &stats, error)))
        return false;
    draft->resent = (Spans){0};
    return true;
}

bool draft_follow_settings(Draft *draft, bool replacing, Spill *spill, GError **error)
{
    if (!types_are_consistent(draft->settings, error))
        return false;
    const Schema *stored = draft->schema;
    g_autoptr(Schema) schema = stored ? schema_as_set(stored, draft->settings, error) : NULL;
    if (!schema)
        return !stored;

    bool paired = schema_same_key(stored, schema), reread = !paired;
    for (size_t i = 0; i < schema->count; i++)
        reread |= column_becomes_number(stored, schema, i);
    draft->restructured |=
        !paired || stored->time.zone != schema->time.zone || columns_differ(stored, schema);

    if (replacing && paired && reread) {
        /* The types are about to be decided anew; until then the old ones describe the rows. */
        for (size_t i = 0; i < schema->count; i++)
            schema->columns[i].type = stored->columns[i].type;
    } else if (replacing && !paired) {
        if (!draft_clear(draft, error))
            return false;
    } else if (reread && draft->rows) {
        return draft_reread(draft, schema, spill, error);
    }
    draft_set_schema(draft, schema);
    return replacing || draft_blank_missing(draft, spill, error);
}

/* Takes out of the list @key the columns that are not text or, without @text, those that are. */
static void list_follow(Settings *settings, const char *key, GStrv names, const Schema *schema,
                        bool text)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, true);
    for (GStrv name = names; name && *name; name++) {
        int column = schema_find(schema, *name);
        if (column < 0 || (schema->columns[column].type == TYPE_TEXT) == text)
            g_ptr_array_add(kept, *name);
    }
    if (!names || kept->len == g_strv_length(names))
        return;
    g_autofree char *value = settings_join((const char *const *)kept->pdata);
    settings_set(settings, key, value, NULL);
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
    const Zone *zone = zone_as_set(schema);
    if (schema->time_name && settings->timezone != zone)
        settings_set(settings, "timezone", zone ? zone_name(zone) : NULL, NULL);
    if (settings_is_timeless(settings) != !schema->time_name)
        settings_set(settings, "time", schema->time_name ? NULL : "none", NULL);
    list_follow(settings, "text", settings->text, schema, true);
    list_follow(settings, "number", settings->number, schema, false);
}
