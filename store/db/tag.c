#include "store/db/tag.h"

#include <inttypes.h>

#include "store/db/dataset.h"
#include "store/db/log.h"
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

static bool tag_log(Store *store, int64_t dataset, const char *name, const char *user,
                    const char *notes, GError **error)
{
    const Origin origin = {.user = user, .action = "tag", .source = name};
    return log_record(store, dataset, &origin, RESULT_UNCHANGED, notes, error);
}

bool tag_adopt(Store *store, int64_t dataset, const char *name, int64_t version, GError **error)
{
    if (!version)
        return query_write(store, "DELETE FROM tags WHERE dataset = ? AND name = ?",
                           PARAMS(INT(dataset), TEXT(name)), error);
    return tag_name_check(name, error) &&
           query_write(store,
                       "REPLACE INTO tags (dataset, name, version, checksum)"
                       " VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))",
                       PARAMS(INT(dataset), TEXT(name), INT(version)), error);
}

bool tag_create(Store *store, int64_t dataset, const char *name, int64_t version, const char *user,
                GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t tagged;
    if (!txn || !tag_name_check(name, error) || !tag_look_up(store, dataset, name, &tagged, error))
        return false;
    if (tagged)
        return fail(error, ERROR_EXISTS, "there is already a tag \"%s\"", name);

    g_autoptr(Version) existing = version_load(store, dataset, version, error);
    g_autofree char *notes = g_strdup_printf("put on version %" PRId64, version);
    return existing && tag_adopt(store, dataset, name, version, error) &&
           tag_log(store, dataset, name, user, notes, error) && txn_commit(txn, error);
}

bool tag_remove(Store *store, int64_t dataset, const char *name, const char *user, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t version = txn ? tag_find(store, dataset, name, error) : 0;
    g_autofree char *notes = g_strdup_printf("removed from version %" PRId64, version);
    return version && tag_adopt(store, dataset, name, 0, error) &&
           tag_log(store, dataset, name, user, notes, error) && txn_commit(txn, error);
}

bool tag_rename(Store *store, int64_t dataset, const char *from, const char *to, const char *user,
                GError **error)
{
    g_autoptr(Txn) txn = tag_name_check(to, error) ? txn_begin(store, error) : NULL;
    int64_t version = txn ? tag_find(store, dataset, from, error) : 0, replaced;
    if (!version || !tag_look_up(store, dataset, to, &replaced, error))
        return false;
    g_autoptr(GString) notes = g_string_new(NULL);
    if (replaced && replaced != version)
        g_string_printf(notes, "moved from version %" PRId64 " to %" PRId64, replaced, version);
    else
        g_string_printf(notes, "put on version %" PRId64, version);
    g_string_append_printf(notes, ", by renaming the tag %s", from);
    return query_write(store,
                       "UPDATE OR REPLACE tags SET name = ?1, checksum = checksum(?2, ?1, version)"
                       " WHERE dataset = ?2 AND name = ?3",
                       PARAMS(TEXT(to), INT(dataset), TEXT(from)), error) &&
           tag_log(store, dataset, to, user, notes->str, error) && txn_commit(txn, error);
}
