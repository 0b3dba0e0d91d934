#include "store/db/tag.h"

#include "store/db/dataset.h"
#include "store/db/query.h"
#include "store/db/version.h"

static void tag_free(void *tag)
{
    g_free(((Tag *)tag)->name);
    g_free(tag);
}

GPtrArray *tag_list(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GPtrArray) tags = g_ptr_array_new_with_free_func(tag_free);
    g_auto(Query) query =
        query_start(store,
                    "SELECT name, version, verified(checksum, ?1, name, version) FROM tags"
                    " WHERE dataset = ?1 ORDER BY name",
                    PARAMS(INT(dataset)));
    while (query_step(&query)) {
        Tag tag = {g_strdup(query_text(&query, 0)), query_int(&query, 1)};
        g_ptr_array_add(tags, g_memdup2(&tag, sizeof tag));
    }
    return query_check(&query, error) ? g_steal_pointer(&tags) : NULL;
}

static bool tag_look_up(Store *store, int64_t dataset, const char *name, int64_t *version,
                        GError **error)
{
    return query_value(store,
                       "SELECT version, verified(checksum, ?1, ?2, version) FROM tags"
                       " WHERE dataset = ?1 AND name = ?2",
                       PARAMS(INT(dataset), TEXT(name)), version, error);
}

int64_t tag_find(Store *store, int64_t dataset, const char *name, GError **error)
{
    int64_t version;
    if (tag_look_up(store, dataset, name, &version, error) && !version)
        error_set(error, ERROR_NOT_FOUND, "there is no tag \"%s\"", name);
    return version;
}

static bool tag_name_check(const char *name, GError **error)
{
    if (!name_check(name, error))
        return false;
    if (!name[strspn(name, "0123456789")] || g_str_equal(name, "latest"))
        return fail(error, ERROR_REFUSED, "the tag \"%s\" would be taken for a version", name);
    return true;
}

bool tag_create(Store *store, int64_t dataset, const char *name, int64_t version, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t tagged;
    if (!txn || !tag_name_check(name, error) || !tag_look_up(store, dataset, name, &tagged, error))
        return false;
    if (tagged)
        return fail(error, ERROR_EXISTS, "there is already a tag \"%s\"", name);

    g_autoptr(Version) existing = version_load(store, dataset, version, error);
    return existing &&
           query_write(store, "INSERT INTO tags VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))",
                       PARAMS(INT(dataset), TEXT(name), INT(version)), error) &&
           txn_commit(txn, error);
}

bool tag_remove(Store *store, int64_t dataset, const char *name, GError **error)
{
    return tag_find(store, dataset, name, error) &&
           query_write(store, "DELETE FROM tags WHERE dataset = ? AND name = ?",
                       PARAMS(INT(dataset), TEXT(name)), error);
}

bool tag_rename(Store *store, int64_t dataset, const char *from, const char *to, GError **error)
{
    return tag_name_check(to, error) && tag_find(store, dataset, from, error) &&
           query_write(store,
                       "UPDATE OR REPLACE tags SET name = ?1, checksum = checksum(?2, ?1, version)"
                       " WHERE dataset = ?2 AND name = ?3",
                       PARAMS(TEXT(to), INT(dataset), TEXT(from)), error);
}
