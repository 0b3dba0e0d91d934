#include "store/sync/member.h"

#include "store/db/query.h"
#include "store/db/upgrade.h"
#include "store/db/upkeep.h"

typedef struct {
    Catalog *catalog;
    const SyncRequest *request;
    GPtrArray *members, *results;
    json_t *own_names;    /* of all the store's datasets, by UUID */
    GHashTable *branches; /* by the UUID of their dataset, arrays of SyncBranch */
} Search;

static void search_clear(Search *search)
{
    g_clear_pointer(&search->members, g_ptr_array_unref);
    json_decref(search->own_names);
    g_hash_table_unref(search->branches);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static void member_free(void *data)
{
    Member *member = data;
    g_array_unref(member->branches);
    g_clear_pointer(&member->link, link_free);
    g_free(member);
}

static const char *name_in(const json_t *names, const char *uuid)
{
    return json_string_value(json_object_get(names, uuid));
}

static bool names_have(json_t *names, const char *name)
{
    for (void *at = json_object_iter(names); at; at = json_object_iter_next(names, at))
        if (g_str_equal(json_string_value(json_object_iter_value(at)), name))
            return true;
    return false;
}

static bool is_named(const Search *search, const char *name)
{
    return name && g_strv_contains(search->request->names, name);
}

static GArray *search_branches_of(const Search *search, const char *uuid)
{
    GArray *branches = g_hash_table_lookup(search->branches, uuid);
    if (!branches) {
        branches = g_array_new(false, false, sizeof(SyncBranch));
        g_hash_table_insert(search->branches, g_strdup(uuid), branches);
    }
    return branches;
}

static Member *search_add(Search *search, const char *uuid, int64_t dataset, const char *name)
{
    SyncResult *result = g_new(SyncResult, 1);
    *result = (SyncResult){g_strdup(name), .notes = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(search->results, result);
    Member *member = g_new(Member, 1);
    *member = (Member){.dataset = dataset,
                       .branches = g_array_ref(search_branches_of(search, uuid)),
                       .result = result};
    g_strlcpy(member->uuid.text, uuid, sizeof member->uuid.text);
    g_ptr_array_add(search->members, member);
    return member;
}

/* A dry run leaves a store of format 1 as it is, and so without UUIDs. */
static bool uuid_load(Store *store, int64_t id, Uuid *uuid, GError **error)
{
    Identity identity;
    if (!identity_load(store, id, &identity, error))
        return false;
    g_autoptr(Dataset) old = *identity.uuid.text ? NULL : dataset_load(store, id, error);
    *uuid = old ? uuid_of_dataset(old) : identity.uuid;
    return *uuid->text;
}

/* The list of names is unverified, and a damaged one would stay in the remote's catalog for good.
 */
static bool name_verify(Store *store, int64_t id, GError **error)
{
    g_autoptr(Dataset) dataset = dataset_load(store, id, error);
    return dataset;
}

/* A branch of unsent versions stays in its store, unless it is asked for. */
static gboolean search_add_own(void *key, void *name, void *data)
{
    Search *search = data;
    Store *store = search->catalog->store;
    int64_t id = (int64_t)GPOINTER_TO_SIZE(key);
    Uuid uuid = {0};
    SyncBranch branch = {0};
    g_autoptr(GError) damage = NULL;
    if (uuid_load(store, id, &uuid, &damage) && sync_branch_load(store, id, &branch, &damage)) {
        json_object_set_new(search->own_names, uuid.text, json_string(name));
        name_verify(store, id, &damage);
    }
    if (branch.id)
        g_array_append_val(search_branches_of(search, branch.of.text), branch);
    const char *remote_name = name_in(search->catalog->names, uuid.text);
    if (is_named(search, name) || is_named(search, remote_name) ||
        (!*search->request->names && (!branch.id || remote_name)))
        search_add(search, uuid.text, id, name)->result->problem = g_steal_pointer(&damage);
    return false;
}

/* One that the store has removed comes back only if it is asked for. */
static bool search_add_remote(Search *search, GError **error)
{
    const char *uuid;
    json_t *value;
    json_object_foreach(search->catalog->names, uuid, value) {
        const char *name = json_string_value(value);
        g_autofree char *last = NULL;
        bool was_synced;
        if (name_in(search->own_names, uuid))
            continue;
        if (!catalog_recall(search->catalog, uuid, &last, &was_synced, error))
            return false;
        if (is_named(search, name) || (!*search->request->names && !was_synced))
            search_add(search, uuid, 0, name);
    }
    return true;
}

/* Sorts the names that differ into those that the store wishes @up, and the remote @down. */
static bool search_find_wishes(const Search *search, json_t *up, json_t *down, GError **error)
{
    for (size_t i = 0; i < search->members->len; i++) {
        const Member *member = search->members->pdata[i];
        const char *uuid = member->uuid.text, *own = name_in(search->own_names, uuid);
        const char *theirs = name_in(search->catalog->names, uuid);
        g_autofree char *last = NULL;
        bool was_synced;
        if (member->result->problem || g_strcmp0(own, theirs) == 0)
            continue;
        if (!catalog_recall(search->catalog, uuid, &last, &was_synced, error))
            return false;
        bool goes_up = own && (!theirs || g_strcmp0(last, theirs) == 0);
        if (goes_up ? search->request->sends : search->request->fetches)
            json_object_set_new(goes_up ? up : down, uuid, json_string(goes_up ? own : theirs));
    }
    return true;
}

/* By way of their UUIDs, since two may swap names. */
static bool datasets_rename(const Search *search, json_t *granted, GError **error)
{
    Store *store = search->catalog->store;
    g_autoptr(Txn) txn = NULL;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < search->members->len; i++) {
            const Member *member = search->members->pdata[i];
            const char *name = name_in(granted, member->uuid.text);
            if (name && member->dataset &&
                !((txn = txn ?: txn_begin(store, error)) &&
                  dataset_rename(store, member->dataset, round ? name : member->uuid.text, error)))
                return false;
        }
    }
    return !txn || txn_commit(txn, error);
}

static void member_refuse_name(const Member *member, const char *name)
{
    error_set(&member->result->problem, ERROR_EXISTS,
              "the store and the remote have unrelated datasets called \"%s\": rename the store's, "
              "with mv in its mount, or clone it and remove it",
              name);
}

/* @wish is the name that it asked one side for, or NULL. */
static bool member_settle(Member *member, const Search *search, const char *wish, GError **error)
{
    Catalog *catalog = search->catalog;
    SyncResult *result = member->result;
    const char *own = name_in(search->own_names, member->uuid.text);
    const char *theirs = name_in(catalog->names, member->uuid.text);
    bool agree = own && theirs && g_str_equal(own, theirs);
    if (wish && !agree)
        member_refuse_name(member, wish);
    if (result->problem || !own || !theirs)
        return true;
    if (wish && !g_str_equal(result->name, own)) {
        result_note(result, "renamed from %s", result->name);
        g_free(result->name);
        result->name = g_strdup(own);
    }
    member->link =
        link_new(catalog->store, catalog->journal.remote, catalog->id, member->uuid, own);
    if (!member->dataset || !link_load(member->link, member->dataset, &result->problem) || !agree ||
        search->request->dry_run)
        return true;
    g_autofree char *last = NULL;
    bool was_synced;
    return catalog_recall(catalog, member->uuid.text, &last, &was_synced, error) &&
           (g_strcmp0(last, own) == 0 ||
            catalog_remember(catalog->store, catalog->id, member->uuid, own, error));
}

static bool search_settle_names(Search *search, GError **error)
{
    bool dry_run = search->request->dry_run;
    g_autoptr(json_t) up = json_object();
    g_autoptr(json_t) down = json_object();
    if (!search_find_wishes(search, up, down, error))
        return false;
    g_autoptr(json_t) granted = names_grant(search->own_names, down);
    if ((!dry_run && !datasets_rename(search, granted, error)) ||
        !catalog_claim(search->catalog, up, dry_run, error))
        return false;
    json_object_update(search->own_names, granted);
    for (size_t i = 0; i < search->members->len; i++) {
        Member *member = search->members->pdata[i];
        const char *uuid = member->uuid.text;
        if (!member_settle(member, search, name_in(up, uuid) ?: name_in(down, uuid), error))
            return false;
    }
    return true;
}

static bool search_check_named(const Search *search, GError **error)
{
    for (const char *const *name = search->request->names; *name; name++) {
        g_autoptr(Dataset) own = dataset_find(search->catalog->store, *name, NULL);
        if (!own && !(search->request->fetches && names_have(search->catalog->names, *name)))
            return fail(error, ERROR_NOT_FOUND, "there is no dataset \"%s\"%s", *name,
                        search->request->fetches ? ", in the store or at the remote" : "");
    }
    return true;
}

GPtrArray *members_find(Catalog *catalog, const SyncRequest *request, GPtrArray *results,
                        GError **error)
{
    g_auto(Search) search = {
        catalog,
        request,
        g_ptr_array_new_with_free_func(member_free),
        results,
        json_object(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    g_autoptr(GTree) names = dataset_names(catalog->store, error);
    if (!names || !search_check_named(&search, error))
        return NULL;
    g_tree_foreach(names, search_add_own, &search);
    bool found = (!request->fetches || search_add_remote(&search, error)) &&
                 search_settle_names(&search, error);
    return found ? g_steal_pointer(&search.members) : NULL;
}
