/*
 * Everything is read first, and written afterwards, since SQLite commits no transaction in which
 * it has met damage.
 */
#include "store/db/upgrade.h"

#include <sys/statvfs.h>

#include "store/base/progress.h"
#include "store/base/wire.h"
#include "store/db/chain.h"
#include "store/db/dataset.h"
#include "store/db/identity.h"
#include "store/db/query.h"
#include "store/db/state.h"
#include "store/db/upkeep.h"

enum {
    /* The most that is written, as a rule. */
    BYTES_PER_STORE = 64 << 10,
    BYTES_PER_CHUNK = 64,
    BYTES_PER_VERSION = 512,
    CHANGED_STARTS_BYTES_MAX = 256,
};

const char FORMAT_2_TABLES[] =
    "ALTER TABLE versions ADD COLUMN changes BLOB;"
    "ALTER TABLE versions ADD COLUMN hash BLOB;"
    "ALTER TABLE versions ADD COLUMN anchor BLOB;"
    "ALTER TABLE pruned ADD COLUMN hash BLOB;"
    "CREATE TABLE names (chunk INTEGER PRIMARY KEY, name BLOB, new_name BLOB, bond INT,"
    " series INT);"
    "CREATE TABLE identities (dataset INTEGER PRIMARY KEY, uuid TEXT, origin TEXT,"
    " origin_version INT, origin_hash BLOB, checksum INT);"
    "CREATE TABLE places (chunk INT, remote INT, pack BLOB, at INT, checksum INT,"
    " PRIMARY KEY (chunk, remote)) WITHOUT ROWID;"
    "CREATE INDEX places_by_pack ON places (pack, at);"
    "PRAGMA user_version = 2";

const char FORMAT_2_VIEWS[] =
    "CREATE TEMP VIEW versions AS SELECT *, NULL changes, NULL hash, NULL anchor"
    " FROM main.versions;"
    "CREATE TEMP VIEW pruned AS SELECT *, NULL hash FROM main.pruned;"
    "CREATE TEMP VIEW names AS SELECT 0 chunk, NULL name, NULL new_name, NULL bond,"
    " NULL series WHERE false;"
    "CREATE TEMP VIEW places AS SELECT 0 chunk, 0 remote, NULL pack, 0 at, 0 checksum WHERE false;"
    "CREATE TEMP VIEW identities AS SELECT id dataset, '' uuid, '' origin, 0 origin_version,"
    " NULL origin_hash, checksum(id, '', '', 0, NULL) checksum FROM main.datasets";

static const char VIEWS_DROP[] = "DROP VIEW temp.versions; DROP VIEW temp.pruned;"
                                 "DROP VIEW temp.names; DROP VIEW temp.places;"
                                 "DROP VIEW temp.identities";

static const char TASK[] = "Upgrading the store";

typedef struct {
    int64_t chunk;
    Sha256 name;
} NamedChunk;

typedef struct {
    int64_t dataset;
    Uuid uuid;
} NamedDataset;

typedef struct {
    Store *store;
    int64_t chunk_count, chunks_read;
    GArray *bases;       /* of NamedChunk */
    GArray *datasets;    /* of NamedDataset */
    GPtrArray *versions; /* the sound ones, with their new fields */
} Upgrade;

static void upgrade_clear(Upgrade *upgrade)
{
    g_array_unref(upgrade->bases);
    g_array_unref(upgrade->datasets);
    g_ptr_array_unref(upgrade->versions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Upgrade, upgrade_clear)

/* Damage is for `check` to report. Any other @cause ends the upgrade. */
static bool damage_pass(GError **cause, GError **error)
{
    if (error_is(*cause, ERROR_DAMAGED) || error_is(*cause, ERROR_NOT_FOUND))
        g_clear_error(cause);
    return error_pass(error, cause);
}

/* What is written goes into the write-ahead log, and from there into the database. */
static bool upgrade_finds_room(Upgrade *upgrade, GError **error)
{
    Store *store = upgrade->store;
    int64_t versions;
    query_value(store, "SELECT count(*) FROM chunks", NULL, &upgrade->chunk_count, NULL);
    query_value(store, "SELECT count(*) FROM versions", NULL, &versions, NULL);
    struct statvfs disk;
    if (statvfs(store_directory(store), &disk) != 0)
        return fail_errno(error, "cannot find the disk's free space");
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t needed = 2 * (BYTES_PER_STORE + BYTES_PER_CHUNK * upgrade->chunk_count +
                           BYTES_PER_VERSION * versions);
    if (needed <= free_bytes)
        return true;
    g_autofree char *need = g_format_size(needed);
    g_autofree char *have = g_format_size(free_bytes);
    return fail(error, ERROR_FULL,
                "that needs %s, and its disk has %s free: make room, and try again", need, have);
}

static void chunk_note(const Layer *layer, bool is_base, Sha256 name, void *data)
{
    Upgrade *upgrade = data;
    NamedChunk named = {layer->chunk, name};
    if (is_base)
        g_array_append_val(upgrade->bases, named);
    upgrade->chunks_read++;
    progress_report(TASK, MIN(upgrade->chunks_read, upgrade->chunk_count), upgrade->chunk_count);
}

static bool start_note(const StoredState *state, void *by_version, G_GNUC_UNUSED GError **error)
{
    GByteArray *starts = g_hash_table_lookup(by_version, GSIZE_TO_POINTER(state->version));
    if (starts && starts->len <= CHANGED_STARTS_BYTES_MAX)
        wire_put_bytes(starts, state->segment->start);
    return true;
}

/* For each version that changed a few segments of the one before. */
static bool changed_starts_find(Store *store, int64_t dataset, const GPtrArray *versions,
                                GError **error)
{
    g_autoptr(GHashTable) by_version =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_byte_array_unref);
    Version **all = (Version **)versions->pdata;
    for (size_t i = 1; i < versions->len; i++)
        if (all[i]->number == all[i - 1]->number + 1)
            g_hash_table_insert(by_version, GSIZE_TO_POINTER(all[i]->number), g_byte_array_new());
    if (!states_each(store, dataset, start_note, by_version, error))
        return false;
    for (size_t i = 1; i < versions->len; i++) {
        GByteArray *starts = g_hash_table_lookup(by_version, GSIZE_TO_POINTER(all[i]->number));
        if (starts && starts->len <= CHANGED_STARTS_BYTES_MAX)
            all[i]->changed_starts = g_bytes_new(starts->data, starts->len);
    }
    return true;
}

static bool versions_read(Upgrade *upgrade, const Dataset *dataset, GError **error)
{
    Store *store = upgrade->store;
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func((GDestroyNotify)version_free);
    g_autoptr(GError) cause = NULL;
    for (int64_t number = 1; number <= dataset->head; number++) {
        Version *version = version_load(store, dataset->id, number, &cause);
        if (version)
            g_ptr_array_add(versions, version);
        else if (!damage_pass(&cause, error))
            return false;
    }
    if (!changed_starts_find(store, dataset->id, versions, &cause) ||
        !chain_rebuild(store, versions, chunk_note, upgrade, &cause))
        return damage_pass(&cause, error);
    for (size_t i = 0; i < versions->len; i++)
        g_clear_pointer(&((Version *)versions->pdata[i])->schema, schema_unref);
    g_ptr_array_extend_and_steal(upgrade->versions, g_steal_pointer(&versions));
    return true;
}

/* Not at random, so that a store and its backups agree on it though each is upgraded alone. */
Uuid uuid_of_dataset(const Dataset *dataset)
{
    Hasher hasher = hasher_new();
    hasher_add_word(&hasher, (uint64_t)dataset->id);
    hasher_add_word(&hasher, (uint64_t)dataset->created_at);
    return uuid_of_hash(hasher_finish(&hasher));
}

static bool upgrade_read(Upgrade *upgrade, GError **error)
{
    Store *store = upgrade->store;
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(GTree) names = txn ? dataset_names(store, error) : NULL;
    if (!names)
        return false;
    g_autoptr(GError) cause = NULL;
    /* A write to pages that are out of order could lose sound rows. */
    bool may_amend = database_verify(store, "versions", &cause);
    if (!damage_pass(&cause, error))
        return false;
    for (GTreeNode *at = g_tree_node_first(names); at; at = g_tree_node_next(at)) {
        g_autoptr(Dataset) dataset =
            dataset_load(store, (int64_t)GPOINTER_TO_SIZE(g_tree_node_key(at)), &cause);
        if (!damage_pass(&cause, error) ||
            (dataset && may_amend && !versions_read(upgrade, dataset, error)))
            return false;
        if (dataset)
            g_array_append_vals(upgrade->datasets,
                                &(NamedDataset){dataset->id, uuid_of_dataset(dataset)}, 1);
    }
    return true;
}

static bool upgrade_write(const Upgrade *upgrade, GError **error)
{
    Store *store = upgrade->store;
    g_autoptr(Txn) txn = txn_begin(store, error);
    bool going = txn && script_run(store, FORMAT_2_TABLES, error);
    for (size_t i = 0; going && i < upgrade->datasets->len; i++) {
        const NamedDataset *named = &g_array_index(upgrade->datasets, NamedDataset, i);
        going = identity_insert(store, named->dataset, named->uuid, error);
    }
    for (size_t i = 0; going && i < upgrade->bases->len; i++) {
        const NamedChunk *named = &g_array_index(upgrade->bases, NamedChunk, i);
        going = chunk_store_name(store, named->chunk, named->name, error);
    }
    for (size_t i = 0; going && i < upgrade->versions->len; i++)
        going = version_amend(store, upgrade->versions->pdata[i], error);
    return going && txn_commit(txn, error);
}

bool store_upgrade(Store *store, GError **error)
{
    g_auto(Upgrade) upgrade = {
        .store = store,
        .bases = g_array_new(false, false, sizeof(NamedChunk)),
        .datasets = g_array_new(false, false, sizeof(NamedDataset)),
        .versions = g_ptr_array_new_with_free_func((GDestroyNotify)version_free),
    };
    progress_report(TASK, 0, 0);
    if (!upgrade_finds_room(&upgrade, error) || !script_run(store, FORMAT_2_VIEWS, error) ||
        !upgrade_read(&upgrade, error) || !script_run(store, VIEWS_DROP, error) ||
        !upgrade_write(&upgrade, error))
        return false;
    pool_truncate_log(store_pool(store));
    return true;
}
