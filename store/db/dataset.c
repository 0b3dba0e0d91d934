#include "store/db/dataset.h"

#include <unistd.h>

#include "store/base/limits.h"
#include "store/db/identity.h"
#include "store/db/query.h"
#include "store/table/settings_ini.h"

#define AFTER_NAME                                                                          \
    "owner, owner_group, mode, created_at, head, settings, settings_revision, settings_at," \
    " last_log, logged_at"

/* @id and @name are expressions: the key that was asked for, or else the column. */
#define SELECT_DATASETS(id, name)                                                       \
    "SELECT id, name, " AFTER_NAME ", verified(checksum, " id ", " name ", " AFTER_NAME \
    ") FROM datasets "

void dataset_free(Dataset *dataset)
{
    if (!dataset)
        return;
    g_free(dataset->name);
    settings_free(dataset->settings);
    g_free(dataset);
}

static Dataset *dataset_of_row(const Query *query, GError **error)
{
    g_autoptr(Dataset) dataset = g_new(Dataset, 1);
    const char *settings = query_text(query, 7);
    *dataset = (Dataset){
        .id = query_int(query, 0),
        .name = g_strdup(query_text(query, 1)),
        .access = {query_int(query, 2), query_int(query, 3), query_int(query, 4)},
        .created_at = query_int(query, 5),
        .head = query_int(query, 6),
        .settings = settings_parse_stored(settings, error),
        .settings_revision = query_int(query, 8),
        .settings_at = query_int(query, 9),
        .last_log = query_int(query, 10),
        .logged_at = query_int(query, 11),
    };
    if (dataset->settings)
        return g_steal_pointer(&dataset);
    g_prefix_error(error, "the stored settings of %s: ", dataset->name);
    return NULL;
}

Dataset *dataset_find(Store *store, const char *name, GError **error)
{
    g_auto(Query) query =
        query_start(store, SELECT_DATASETS("id", "?1") "WHERE name = ?1", PARAMS(TEXT(name)));
    if (query_step(&query))
        return dataset_of_row(&query, error);
    if (query_check(&query, error))
        error_set(error, ERROR_NOT_FOUND, "there is no dataset \"%s\"", name);
    return NULL;
}

Dataset *dataset_load(Store *store, int64_t id, GError **error)
{
    g_auto(Query) query =
        query_start(store, SELECT_DATASETS("?1", "name") "WHERE id = ?1", PARAMS(INT(id)));
    if (query_step(&query))
        return dataset_of_row(&query, error);
    if (query_check(&query, error))
        error_set(error, ERROR_NOT_FOUND, "the dataset has been removed");
    return NULL;
}

GStrv dataset_list(Store *store, GError **error)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_auto(Query) query = query_start(store, "SELECT name FROM datasets ORDER BY name", NULL);
    while (query_step(&query))
        g_strv_builder_add(names, query_text(&query, 0));
    return query_check(&query, error) ? g_strv_builder_end(names) : NULL;
}

bool name_check(const char *name, GError **error)
{
    bool plain = g_utf8_validate(name, -1, NULL);
    for (const char *at = name; *at; at++)
        plain &= *at != '/' && !g_ascii_iscntrl(*at);
    if (!plain || !*name || *name == '.' || strlen(name) > LIMIT_NAME_BYTES)
        return fail(error, ERROR_REFUSED,
                    "a name must be 1 to %d bytes of UTF-8 text, with no slash and no dot at its "
                    "start",
                    LIMIT_NAME_BYTES);
    return true;
}

Access access_default(void)
{
    return (Access){geteuid(), getegid(), 0755};
}

static bool name_is_free(Store *store, const char *name, int64_t own_id, GError **error)
{
    int64_t id;
    if (!name_check(name, error) || !query_value(store, "SELECT id FROM datasets WHERE name = ?",
                                                 PARAMS(TEXT(name)), &id, error))
        return false;
    if (g_str_equal(name, "README.txt") || g_str_equal(name, "status.csv"))
        return fail(error, ERROR_EXISTS, "%s is the name of the store's own file", name);
    return !id || id == own_id ||
           fail(error, ERROR_EXISTS, "there is already a dataset \"%s\"", name);
}

static bool dataset_seal(Store *store, int64_t id, GError **error)
{
    return query_write(
        store, "UPDATE datasets SET checksum = checksum(id, name, " AFTER_NAME ") WHERE id = ?",
        PARAMS(INT(id)), error);
}

/* Loads the record first, so that damage is not sealed in with the change. */
static bool dataset_update(Store *store, int64_t id, const char *sql, const Param *params,
                           GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    g_autoptr(Dataset) dataset = txn ? dataset_load(store, id, error) : NULL;
    return dataset && query_write(store, sql, params, error) && dataset_seal(store, id, error) &&
           txn_commit(txn, error);
}

int64_t dataset_create(Store *store, const char *name, Access access, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t id;
    if (!txn || !name_is_free(store, name, 0, error) ||
        !query_value(store,
                     "INSERT INTO datasets (name, " AFTER_NAME ", checksum)"
                     " VALUES (?1, ?2, ?3, ?4, ?5, 0, '', 1, ?5, 0, ?5, 0)"
                     " RETURNING id",
                     PARAMS(TEXT(name), INT(access.owner), INT(access.group), INT(access.mode),
                            INT(g_get_real_time())),
                     &id, error))
        return 0;
    bool created = dataset_seal(store, id, error) &&
                   identity_insert(store, id, uuid_random(), error) && txn_commit(txn, error);
    return created ? id : 0;
}

bool dataset_rename(Store *store, int64_t id, const char *name, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    return txn && name_is_free(store, name, id, error) &&
           dataset_update(store, id, "UPDATE datasets SET name = ? WHERE id = ?",
                          PARAMS(TEXT(name), INT(id)), error) &&
           txn_commit(txn, error);
}

bool dataset_set_access(Store *store, int64_t id, Access access, GError **error)
{
    return dataset_update(
        store, id, "UPDATE datasets SET owner = ?, owner_group = ?, mode = ? WHERE id = ?",
        PARAMS(INT(access.owner), INT(access.group), INT(access.mode), INT(id)), error);
}

bool dataset_set_head(Store *store, int64_t id, int64_t head, GError **error)
{
    return dataset_update(store, id, "UPDATE datasets SET head = ? WHERE id = ?",
                          PARAMS(INT(head), INT(id)), error);
}

bool dataset_set_settings(Store *store, int64_t id, const Settings *settings, GError **error)
{
    g_autofree char *text = settings_print(settings, false);
    return dataset_update(store, id,
                          "UPDATE datasets SET settings = ?, settings_at = ?,"
                          " settings_revision = settings_revision + 1 WHERE id = ?",
                          PARAMS(TEXT(text), INT(g_get_real_time()), INT(id)), error);
}

bool dataset_count_entry(Store *store, int64_t id, int64_t at, int64_t *entry, GError **error)
{
    return dataset_update(store, id,
                          "UPDATE datasets SET last_log = last_log + 1, logged_at = ? WHERE id = ?",
                          PARAMS(INT(at), INT(id)), error) &&
           query_value(store, "SELECT last_log FROM datasets WHERE id = ?", PARAMS(INT(id)), entry,
                       error);
}

bool dataset_set_last_log(Store *store, int64_t id, int64_t entry, int64_t at, GError **error)
{
    return dataset_update(store, id, "UPDATE datasets SET last_log = ?, logged_at = ? WHERE id = ?",
                          PARAMS(INT(entry), INT(at), INT(id)), error);
}

bool dataset_delete(Store *store, int64_t id, GError **error)
{
    static const char *const DELETES[] = {
        "DELETE FROM versions WHERE dataset = ?", "DELETE FROM states WHERE dataset = ?",
        "DELETE FROM log WHERE dataset = ?",      "DELETE FROM tags WHERE dataset = ?",
        "DELETE FROM memos WHERE dataset = ?",    "DELETE FROM retractions WHERE dataset = ?",
        "DELETE FROM pruned WHERE dataset = ?",   "DELETE FROM identities WHERE dataset = ?",
        "DELETE FROM datasets WHERE id = ?",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(DELETES); i++)
        if (!query_write(store, DELETES[i], PARAMS(INT(id)), error))
            return false;
    return true;
}

bool memo_get(Store *store, int64_t dataset, const char *name, char **value, GError **error)
{
    g_auto(Query) query = query_start(store,
                                      "SELECT value, verified(checksum, ?1, ?2, value) FROM memos"
                                      " WHERE dataset = ?1 AND name = ?2",
                                      PARAMS(INT(dataset), TEXT(name)));
    *value = query_step(&query) ? g_strdup(query_text(&query, 0)) : NULL;
    return query_check(&query, error);
}

bool memo_set(Store *store, int64_t dataset, const char *name, const char *value, GError **error)
{
    if (!value)
        return query_write(store, "DELETE FROM memos WHERE dataset = ? AND name = ?",
                           PARAMS(INT(dataset), TEXT(name)), error);
    return query_write(store,
                       "INSERT INTO memos (dataset, name, value, checksum)"
                       " VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))"
                       " ON CONFLICT DO UPDATE SET value = ?3, checksum = excluded.checksum"
                       " WHERE value != ?3 OR checksum != excluded.checksum",
                       PARAMS(INT(dataset), TEXT(name), TEXT(value)), error);
}
