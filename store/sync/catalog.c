#include "store/sync/catalog.h"

#include <inttypes.h>

#include "store/base/text.h"
#include "store/db/memo_age.h"

enum {
    NO_DATASET = 0
};

void catalog_free(Catalog *catalog)
{
    json_decref(catalog->names);
    g_free(catalog);
}

static char *catalog_memo(const Catalog *catalog)
{
    return g_strdup_printf("catalog/%016" PRIx64, catalog->id);
}

static bool catalog_save(const Catalog *catalog, GError **error)
{
    g_autoptr(json_t) memo = json_pack("{sO}", "names", catalog->names);
    position_to_json(catalog->journal.position, memo);
    g_autofree char *name = catalog_memo(catalog);
    g_autofree char *text = json_dumps(memo, JSON_COMPACT);
    return memo_set(catalog->store, NO_DATASET, name, text, error);
}

/* A copy that is damaged is fetched anew. */
static void catalog_load(Catalog *catalog)
{
    g_autofree char *name = catalog_memo(catalog);
    g_autofree char *text = NULL;
    memo_get(catalog->store, NO_DATASET, name, &text, NULL);
    g_autoptr(json_t) memo = json_loads(text ?: "{}", 0, NULL);
    catalog->journal.position = position_from_json(memo);
    json_object_update(catalog->names, json_object_get(memo, "names"));
}

static bool catalog_add(Catalog *catalog, GBytes *body, GError **error)
{
    g_autoptr(json_t) names =
        json_loadb(g_bytes_get_data(body, NULL) ?: "", g_bytes_get_size(body), 0, NULL);
    bool is_sound = json_is_object(names);
    const char *uuid;
    json_t *name;
    json_object_foreach(names, uuid, name)
        is_sound &= g_uuid_string_is_valid(uuid) && name_check(json_string_value(name) ?: "", NULL);
    if (!is_sound)
        return fail(error, ERROR_DAMAGED, "the list of datasets at %s is malformed",
                    remote_location(catalog->journal.remote));
    json_object_update(catalog->names, names);
    return true;
}

static bool catalog_read(Catalog *catalog, GError **error)
{
    do {
        g_autoptr(GPtrArray) bodies = journal_read(&catalog->journal, error);
        if (!bodies)
            return false;
        for (size_t i = 0; i < bodies->len; i++)
            if (!catalog_add(catalog, bodies->pdata[i], error))
                return false;
    } while (!catalog->journal.is_at_end);
    return true;
}

static bool catalog_identify(Catalog *catalog, GError **error)
{
    Sha256 first;
    if (!journal_peek(&catalog->journal, 1, &first, error))
        return false;
    memcpy(&catalog->id, first.bytes, sizeof catalog->id);
    catalog->id = GINT64_FROM_LE(catalog->id);
    return true;
}

/* Another store may be making the remote just now. */
static bool catalog_check_empty(Catalog *catalog, GError **error)
{
    static const char *const OWN[] = {"datasets/", "packs/", NULL};
    Remote *remote = catalog->journal.remote;
    g_auto(GStrv) names = remote_list(remote, "", NULL, error);
    for (char **name = names; name && *name; name++) {
        if (**name == '.' || g_str_equal(*name, "lost+found/"))
            continue;
        if (!catalog_identify(catalog, error))
            return false;
        if (catalog->id)
            return true;
        if (text_index(OWN, *name) >= 0)
            return fail(error, ERROR_DAMAGED, "%s has lost its catalog", remote_location(remote));
        if (!g_str_equal(*name, "catalog/"))
            return fail(error, ERROR_NOT_EMPTY,
                        "%s is not a remote, and is not empty: name the store first, and then a "
                        "remote, or a new or empty folder",
                        remote_location(remote));
    }
    return names;
}

Catalog *catalog_open(Store *store, Remote *remote, bool may_store, GError **error)
{
    g_autoptr(Catalog) catalog = g_new(Catalog, 1);
    *catalog = (Catalog){store, {remote, .folder = "catalog"}, .names = json_object()};
    if (!catalog_identify(catalog, error) || (!catalog->id && !catalog_check_empty(catalog, error)))
        return NULL;
    if (!catalog->id)
        return g_steal_pointer(&catalog);
    catalog_load(catalog);
    bool is_first = !catalog->journal.position.number;
    if (!is_first && !journal_poll(&catalog->journal, error))
        return NULL;
    bool is_open =
        catalog->journal.is_at_end || (catalog_read(catalog, error) &&
                                       (!is_first || journal_check_end(&catalog->journal, error)) &&
                                       (!may_store || catalog_save(catalog, error)));
    return is_open ? g_steal_pointer(&catalog) : NULL;
}

bool catalog_check_exists(const Catalog *catalog, GError **error)
{
    return catalog->id || fail(error, ERROR_NOT_FOUND, "nothing was ever synced to %s",
                               remote_location(catalog->journal.remote));
}

static char *location_memo(const Catalog *catalog)
{
    g_autofree char *escaped =
        g_uri_escape_string(remote_location(catalog->journal.remote), "/:", true);
    return g_strconcat("remote/", escaped, NULL);
}

static bool location_is_noted(const Catalog *catalog)
{
    g_autofree char *name = location_memo(catalog), *text = NULL;
    memo_get(catalog->store, NO_DATASET, name, &text, NULL);
    return text;
}

bool catalog_note_location(const Catalog *catalog, GError **error)
{
    g_autofree char *name = location_memo(catalog);
    return !catalog->id || location_is_noted(catalog) ||
           memo_set(catalog->store, NO_DATASET, name, "used", error);
}

bool catalog_check_not_gone(const Catalog *catalog, GError **error)
{
    return catalog->id || !location_is_noted(catalog) ||
           fail(error, ERROR_NOT_FOUND,
                "the remote that was at %s is gone: is its disk mounted? To start a new one there, "
                "add --new",
                remote_location(catalog->journal.remote));
}

/* A wish that is refused leaves its dataset's name taken, which may refuse another. */
json_t *names_grant(json_t *names, json_t *wishes)
{
    json_t *granted = json_copy(wishes), *name;
    const char *uuid;
    for (size_t count = 0; count != json_object_size(granted);) {
        count = json_object_size(granted);
        g_autoptr(json_t) taken = json_object();
        json_object_foreach(names, uuid, name)
            if (!json_object_get(granted, uuid))
                json_object_set_new(taken, json_string_value(name), json_true());
        json_object_foreach(wishes, uuid, name) {
            if (json_object_get(taken, json_string_value(name)))
                json_object_del(granted, uuid);
            else if (json_object_get(granted, uuid))
                json_object_set_new(taken, json_string_value(name), json_true());
        }
    }
    return granted;
}

bool catalog_claim(Catalog *catalog, json_t *wishes, bool dry_run, GError **error)
{
    for (;;) {
        g_autoptr(json_t) granted = names_grant(catalog->names, wishes);
        if (!json_object_size(granted) || dry_run)
            return json_object_update(catalog->names, granted) == 0;
        char *text = json_dumps(granted, JSON_COMPACT);
        g_autoptr(GByteArray) body = g_byte_array_new_take((uint8_t *)text, strlen(text));
        g_autoptr(GError) cause = NULL;
        Position before = catalog->journal.position;
        if (journal_append(&catalog->journal, body, &cause)) {
            json_object_update(catalog->names, granted);
            return (catalog->id || catalog_identify(catalog, error)) &&
                   catalog_save(catalog, error);
        }
        if (!error_is(cause, ERROR_EXISTS))
            return error_pass(error, &cause);
        if (!catalog_identify(catalog, error) || !catalog_read(catalog, error))
            return false;
        if (catalog->journal.position.number == before.number)
            return error_pass(error, &cause);
    }
}

static char *name_memo(const char *uuid, int64_t remote)
{
    return g_strdup_printf("synced/%s/%016" PRIx64, uuid, remote);
}

bool catalog_remember(Store *store, int64_t remote, Uuid uuid, const char *name, GError **error)
{
    g_autofree char *memo = name_memo(uuid.text, remote);
    return memo_set(store, NO_DATASET, memo, name, error);
}

bool catalog_recall(const Catalog *catalog, const char *uuid, char **name, bool *was_synced,
                    GError **error)
{
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *prefix = g_strdup_printf("synced/%s/", uuid);
    g_autofree char *memo = name_memo(uuid, catalog->id);
    bool loaded = memos_load(catalog->store, NO_DATASET, prefix, memos, error);
    *name = g_strdup(g_hash_table_lookup(memos, memo));
    *was_synced = g_hash_table_size(memos);
    return loaded;
}
