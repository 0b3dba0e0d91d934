#include "store/change/alter.h"

#include "store/change/configure.h"
#include "store/change/drop_columns.h"
#include "store/change/intake/plan.h"
#include "store/db/query.h"
#include "store/table/name_index.h"
#include "store/table/renames.h"

typedef struct {
    Prepared prepared;
    Alteration alteration;
} Alter;

static bool is_time(const Schema *schema, const NameIndex *index, const char *name)
{
    return schema->time_name && name_index_spell(index, name) == schema->time_name;
}

static int column_require(const Schema *schema, const NameIndex *index, const char *name,
                          GError **error)
{
    const Column *column = name_index_find(index, name);
    return column ? (int)(column - schema->columns) : schema_require(schema, name, error);
}

static bool draft_drop_named(Draft *draft, char *const *names, Spill *spill, GError **error)
{
    const Schema *stored = draft->schema;
    g_autofree bool *dropped = g_new0(bool, stored->count + 1);
    g_autoptr(NameIndex) index = name_index_of_schema(stored);
    for (; *names; names++) {
        if (is_time(stored, index, *names))
            return fail(error, ERROR_REFUSED, "\"%s\" is the time, and cannot be dropped", *names);
        int column = column_require(stored, index, *names, error);
        if (column < 0)
            return false;
        const char *name = stored->columns[column].name;
        if (schema_is_key(stored, column))
            return fail(error, ERROR_REFUSED,
                        "\"%s\" is a key: take it out of `keys` first, and then drop it", name);
        dropped[column] = true;
        notes_add(draft->notes, "dropped \"%s\"", name);
    }
    return draft_drop_columns(draft, dropped, spill, error);
}

/* The = that follows a column's name, which may itself hold one; or else the first. */
static const char *rename_find_equals(const NameIndex *index, const char *rename)
{
    for (const char *equals = rename; (equals = strchr(equals, '=')); equals++) {
        g_autofree char *old = g_strstrip(g_strndup(rename, equals - rename));
        if (name_index_spell(index, old))
            return equals;
    }
    return strchr(rename, '=');
}

static bool new_name_check(const char *name, GError **error)
{
    bool fits = *name && strlen(name) <= LIMIT_COLUMN_NAME_BYTES;
    for (const char *at = name; *at; at++)
        fits &= !g_ascii_iscntrl(*at);
    return fits || fail(error, ERROR_REFUSED,
                        "a column's name must have 1 to %d bytes, and no control character",
                        LIMIT_COLUMN_NAME_BYTES);
}

/* Renames in @schema the column that @rename names in the draft. */
static bool rename_apply(Draft *draft, const NameIndex *index, Schema *schema, const char *rename,
                         GError **error)
{
    const Schema *stored = draft->schema;
    const char *equals = rename_find_equals(index, rename);
    if (!equals || !g_utf8_validate(rename, -1, NULL))
        return fail(error, ERROR_USAGE, "--rename takes OLD=NEW, not \"%s\"", rename);
    g_autofree char *old = g_strstrip(g_strndup(rename, equals - rename));
    g_autofree char *new = g_strstrip(g_utf8_normalize(equals + 1, -1, G_NORMALIZE_NFC));
    bool of_time = is_time(stored, index, old);
    int column = of_time ? 0 : column_require(stored, index, old, error);
    if (column < 0 || !new_name_check(new, error))
        return false;
    const char *name = of_time ? stored->time_name : stored->columns[column].name;
    if (!g_str_equal(name, of_time ? schema->time_name : schema->columns[column].name))
        return fail(error, ERROR_REFUSED, "\"%s\" is renamed twice", name);
    if (of_time) {
        g_free(schema->time_name);
        schema->time_name = g_strdup(new);
    } else {
        schema_rename(schema, column, new);
    }
    notes_add(draft->notes, "renamed \"%s\" to \"%s\"", name, new);
    return true;
}

static bool names_check_distinct(const Schema *schema, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (schema->time_name)
        g_hash_table_add(seen, schema->time_name);
    for (size_t i = 0; i < schema->count; i++)
        if (!g_hash_table_add(seen, schema->columns[i].name))
            return fail(error, ERROR_REFUSED, "there is already a column \"%s\"",
                        schema->columns[i].name);
    return true;
}

static bool draft_rename_columns(Draft *draft, char *const *renames, GError **error)
{
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    g_autoptr(NameIndex) index = name_index_of_schema(draft->schema);
    for (; *renames; renames++)
        if (!rename_apply(draft, index, schema, *renames, error))
            return false;
    if (!names_check_distinct(schema, error))
        return false;
    draft->restructured |= column_names_differ(draft->schema, schema);
    settings_follow_renames(draft->settings, draft->schema, schema);
    draft_set_schema(draft, schema);
    return true;
}

static bool alter_draft(Prepared *prepared, GError **error)
{
    const Alteration *asked = &((Alter *)prepared)->alteration;
    g_autoptr(Txn) txn = txn_begin_read(prepared->store, error);
    Draft *draft = txn ? prepared_begin_draft(prepared, error) : NULL;
    if (!draft)
        return false;
    if (!draft->schema && (asked->drops || asked->renames))
        return fail(error, ERROR_REFUSED, "the dataset has no version yet, and so no columns");
    if ((asked->drops && !draft_drop_named(draft, asked->drops, prepared->spill, error)) ||
        (asked->renames && !draft_rename_columns(draft, asked->renames, error)))
        return false;

    g_autoptr(Settings) before = settings_copy(draft->settings);
    return settings_override(draft->settings, asked->overrides, true, error) &&
           settings_override(draft->settings, asked->overrides, false, error) &&
           draft_configure(draft, before, prepared->spill, error);
}

Prepared *alter_prepare(Store *store, int64_t dataset, const Alteration *alteration, GError **error)
{
    static const PreparedKind KIND = {.draft = alter_draft};
    Alter *alter = g_new(Alter, 1);
    *alter = (Alter){prepared_init(&KIND, store, dataset, NULL), *alteration};
    return prepared_start(&alter->prepared, error);
}
