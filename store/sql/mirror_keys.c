/* The keys go to a temporary table with the same types, so no value is ever part of the SQL. */
#include "store/sql/mirror_keys.h"

#include "store/sql/fit.h"

enum {
    PREFIX_CHARACTERS = 191 /* the most of one text that every row format of MySQL can index */
};

/* The load's columns for the time and the keys of @schema. It lends their names. */
static GArray *key_columns(const Load *load, const Schema *schema)
{
    GArray *keys = g_array_new(false, false, sizeof(ServerColumn));
    size_t first = fit_first_cell(schema);
    for (size_t i = 0; i < load->columns->len; i++)
        if (i < first || schema_is_key(schema, i - first))
            g_array_append_vals(keys, server_column(load->columns, i), 1);
    return keys;
}

static void set_keys(Load *load, GString *sql)
{
    g_free(load->keys);
    load->keys = g_string_free(sql, false);
}

/* As an index lists them. */
static void list_keys(Load *load, const GArray *keys)
{
    const SqlDialect *dialect = load->connection->dialect;
    /* MySQL's indexes have at most 16 columns. */
    size_t count = MIN(keys->len, LIMIT_KEY_COLUMNS);
    int prefix = MIN(dialect->mirror->indexed_characters / (int)count, PREFIX_CHARACTERS);
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const ServerColumn *key = server_column(keys, i);
        dialect_print_name(g_string_append(sql, i ? ", " : ""), dialect, key->name);
        bool is_long = key->holds == HOLDS_TEXT && (!key->size || key->size > prefix) &&
                       (key->quirk == QUIRK_NONE || key->quirk == QUIRK_DROPS_SPACES);
        if (prefix && is_long)
            g_string_append_printf(sql, "(%d)", prefix);
    }
    set_keys(load, sql);
}

bool mirror_add_index(Load *load, const Schema *schema, GError **error)
{
    g_autoptr(GArray) keys = key_columns(load, schema);
    if (!keys->len)
        return true;
    list_keys(load, keys);
    return load_execute(load, load->connection->dialect->mirror->add_index, error);
}

/* Bit i of @empty says that key i is NULL. A test that takes either could use no index. */
static void match_keys(Load *load, const GArray *keys, guint empty)
{
    const SqlDialect *dialect = load->connection->dialect;
    const char *bytes = dialect->mirror->bytes_type;
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < keys->len; i++) {
        g_autoptr(GString) quoted = g_string_new(NULL);
        dialect_print_name(quoted, dialect, server_column(keys, i)->name);
        const char *name = quoted->str;
        g_string_append(sql, i ? " AND " : "");
        if (empty >> i & 1) {
            g_string_append_printf(sql, "t.%s IS NULL AND k.%s IS NULL", name, name);
            continue;
        }
        g_string_append_printf(sql, "t.%s = k.%s", name, name);
        if (bytes && server_column(keys, i)->holds == HOLDS_TEXT)
            g_string_append_printf(sql, " AND CAST(t.%s AS %s) = CAST(k.%s AS %s)", name, bytes,
                                   name, bytes);
    }
    set_keys(load, sql);
}

static bool load_keys(Load *load, GArray *keys, const SqlRows *removed, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    list_keys(load, keys);
    Load of_keys = *load;
    of_keys.columns = keys;
    return load_execute(&of_keys, mirror->make_keys, error) &&
           load_send(load, MIRROR_KEYS, keys, removed, error) &&
           load_execute(load, mirror->keys_loaded, error);
}

/* Adds the pairs of a key and a row that matches it to @count. */
static bool count_matches(const Load *load, const LoadScript *script, int64_t *count,
                          GError **error)
{
    g_autofree char *query =
        g_strdup_printf("SELECT count(*) FROM %s t, " MIRROR_KEYS " k WHERE $K", script->own_rows);
    g_autoptr(GPtrArray) rows = load_ask_rows(load, query, error);
    if (rows && rows->len)
        *count += g_ascii_strtoll(*(char **)rows->pdata[0], NULL, 10);
    return rows;
}

static bool note_missing_index(const Load *load, const GArray *keys, GError **error)
{
    g_autoptr(GPtrArray) indexed =
        load_ask_rows(load, load->connection->dialect->mirror->find_indexed, error);
    for (guint i = 0; indexed && i < indexed->len; i++)
        for (size_t key = 0; key < keys->len; key++)
            if (g_str_equal(*(char **)indexed->pdata[i], server_column(keys, key)->name))
                return true;
    if (indexed)
        notes_add(load->sent->notes,
                  "the table has no index on its time and keys, so the server reads all of it");
    return indexed;
}

bool mirror_delete_rows(Load *load, const LoadScript *script, Changes *changes, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    const SqlRows removed = changes_removed(changes);
    if (!removed.count)
        return true;
    g_autoptr(GArray) keys = key_columns(load, changes_added(changes).schema);
    if (!keys->len)
        return fail(error, ERROR_REFUSED, "they have neither a time nor keys");
    if (!load_keys(load, keys, &removed, error))
        return false;

    /* All are counted before any is deleted, so that a doubt costs the table no writes. */
    const GArray *ways = changes_empty_keys(changes);
    int64_t found = 0, left = 0;
    for (guint i = 0; i < ways->len; i++) {
        match_keys(load, keys, g_array_index(ways, guint, i) << fit_first_cell(removed.schema));
        if (!count_matches(load, script, &found, error))
            return false;
    }
    if (found != removed.count)
        return fail(error, ERROR_REFUSED, "the changed keys do not match one row each");

    g_autofree char *deletion =
        g_strconcat(mirror->delete_from, script->own_rows, mirror->delete_using, NULL);
    for (guint i = 0; i < ways->len; i++) {
        match_keys(load, keys, g_array_index(ways, guint, i) << fit_first_cell(removed.schema));
        if (!load_execute(load, deletion, error) || !count_matches(load, script, &left, error))
            return false;
    }
    return left ? fail(error, ERROR_DENIED, "a trigger or a rule keeps old rows")
                : note_missing_index(load, keys, error);
}
