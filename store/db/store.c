#include "store/db/store.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>

#include "store/base/file.h"
#include "store/base/limits.h"
#include "store/db/query.h"

#define APPLICATION_ID 1397052998 /* "SERF" */

static const char LOCK_NAME[] = "write.lock";

/* SQLite silently ignores these in any other order. */
static const char PAGES[] =
    "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";

/* docs/format.md explains each column. */
static const char TABLES[] =
    "CREATE TABLE datasets (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " owner INT, owner_group INT, mode INT, created_at INT, head INT, settings TEXT,"
    " settings_revision INT, settings_at INT, last_log INT, logged_at INT, checksum INT);"
    "CREATE TABLE versions (dataset INT, number INT, committed_at INT, log INT, schema INT,"
    " rows INT, cell_bytes INT, times_from INT, times_to INT, touched_from INT, touched_to INT,"
    " digest INT, modified_at INT, checksum INT, PRIMARY KEY (dataset, number)) WITHOUT ROWID;"
    "CREATE TABLE schemas (id INTEGER PRIMARY KEY, json TEXT);"
    "CREATE TABLE states (dataset INT, start BLOB, age INT, body BLOB,"
    " PRIMARY KEY (dataset, start, age)) WITHOUT ROWID;"
    "CREATE TABLE chunks (id INTEGER PRIMARY KEY, hashes BLOB, bytes BLOB);"
    "CREATE TABLE log (dataset INT, id INT, at INT, user TEXT, action TEXT, source TEXT,"
    " message TEXT, notes TEXT, result INT, version INT, added INT, changed INT, removed INT,"
    " unchanged INT, discarded INT, resent_from INT, resent_to INT, spool TEXT, checksum INT,"
    " PRIMARY KEY (dataset, id)) WITHOUT ROWID;"
    "CREATE TABLE tags (dataset INT, name TEXT, version INT, checksum INT,"
    " PRIMARY KEY (dataset, name)) WITHOUT ROWID;"
    "CREATE TABLE retractions (dataset INT, version INT, made INT, head INT, checksum INT,"
    " PRIMARY KEY (dataset, version)) WITHOUT ROWID;"
    "CREATE TABLE pruned (dataset INT, number INT, committed_at INT, checksum INT,"
    " PRIMARY KEY (dataset, number)) WITHOUT ROWID;"
    "CREATE TABLE memos (dataset INT, name TEXT, value TEXT, checksum INT,"
    " PRIMARY KEY (dataset, name)) WITHOUT ROWID;"
    "PRAGMA application_id = " G_STRINGIFY(APPLICATION_ID) "; PRAGMA user_version = 1";

struct Store {
    char *directory, *scratch, *spool;
    Pool *pool;
    _Atomic uint64_t sound_heads[64];
};

/* Another process may be making a store in it just now. */
static bool directory_is_free(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (!g_str_equal(name, "lost+found") && !g_str_equal(name, LOCK_NAME) &&
            !g_str_has_prefix(name, STORE_DATABASE_NAME))
            return false;
    return true;
}

static bool directory_claim(const char *directory, const char *database, GError **error)
{
    if (!directory_is_free(directory) && !g_file_test(database, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_NOT_EMPTY,
                    "%s is not a store, and is not empty: name a new or empty directory",
                    directory);
    if (g_mkdir_with_parents(directory, 0700) != 0 || chmod(directory, 0700) != 0)
        return fail_errno(error, "cannot make the store %s", directory);
    return true;
}

static bool format_read(Store *store, int64_t *format, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    int64_t application, tables;
    if (!txn || !query_value(store, "PRAGMA user_version", NULL, format, error) ||
        !query_value(store, "PRAGMA application_id", NULL, &application, error) ||
        !query_value(store, "PRAGMA schema_version", NULL, &tables, error))
        return false;
    if (tables && (application != APPLICATION_ID || *format < 1))
        return fail(error, ERROR_DAMAGED, "%s/%s is not a seriesfs database", store->directory,
                    STORE_DATABASE_NAME);
    if (*format > STORE_FORMAT)
        return fail(error, ERROR_REFUSED,
                    "%s has store format %" PRId64 ", which is newer than this seriesfs reads "
                    "(%d): upgrade seriesfs",
                    store->directory, *format, STORE_FORMAT);
    return true;
}

static bool tables_create(Store *store, GError **error)
{
    if (!script_run(store, PAGES, error))
        return false;
    g_autoptr(Txn) txn = txn_begin(store, error);
    int64_t format;
    if (!txn || !format_read(store, &format, error))
        return false;
    g_autofree char *parent = g_path_get_dirname(store->directory);
    return format || (script_run(store, TABLES, error) && txn_commit(txn, error) &&
                      file_sync_path(parent, error));
}

static bool subdirectory_make(const char *path, GError **error)
{
    return g_mkdir(path, 0700) == 0 || errno == EEXIST || fail_errno(error, "cannot make %s", path);
}

/* As SQLite will see it. The end of @path need not exist yet. */
static size_t resolved_length(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    const char *last = strrchr(path, '/');
    if (resolved || last == path)
        return strlen(resolved ?: path);
    g_autofree char *parent = g_strndup(path, last - path);
    return resolved_length(parent) + strlen(last);
}

Store *store_open(const char *directory, bool create, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->directory = g_canonicalize_filename(directory, NULL);
    store->scratch = g_build_filename(store->directory, "scratch", NULL);
    store->spool = g_build_filename(store->directory, "spool", NULL);
    g_autofree char *database = g_build_filename(store->directory, STORE_DATABASE_NAME, NULL);
    g_autofree char *lock = g_build_filename(store->directory, LOCK_NAME, NULL);
    store->pool = pool_new(database, lock, create);

    if (resolved_length(store->directory) > LIMIT_STORE_PATH_BYTES) {
        error_set(error, ERROR_REFUSED,
                  "the store's path is longer than the limit of %d bytes: choose a shorter one, "
                  "or reach the folder through `mount --bind`",
                  LIMIT_STORE_PATH_BYTES);
        return NULL;
    }
    if (access(database, R_OK | W_OK) != 0) {
        if (errno != ENOENT) {
            error_set_errno(error, "cannot open the store %s", directory);
            return NULL;
        }
        if (!create) {
            error_set(error, ERROR_NOT_FOUND, "there is no store at %s", directory);
            return NULL;
        }
        if (!directory_claim(store->directory, database, error))
            return NULL;
    }

    int64_t format;
    if (!format_read(store, &format, error) || (!format && !tables_create(store, error)) ||
        !subdirectory_make(store->scratch, error) || !subdirectory_make(store->spool, error))
        return NULL;
    return g_steal_pointer(&store);
}

void store_close(Store *store)
{
    if (!store)
        return;
    pool_free(store->pool);
    g_free(store->directory);
    g_free(store->scratch);
    g_free(store->spool);
    g_free(store);
}

Pool *store_pool(const Store *store)
{
    return store->pool;
}

const char *store_directory(const Store *store)
{
    return store->directory;
}

const char *store_scratch_directory(const Store *store)
{
    return store->scratch;
}

const char *store_spool_directory(const Store *store)
{
    return store->spool;
}

char *store_rejected_directory(const Store *store, int64_t dataset)
{
    return g_strdup_printf("%s/" STORE_REJECTED_NAME "/%" PRId64, store->directory, dataset);
}

_Atomic uint64_t *store_verified_head(Store *store, int64_t dataset)
{
    return &store->sound_heads[(uint64_t)dataset % G_N_ELEMENTS(store->sound_heads)];
}

void store_checkpoint(Store *store)
{
    pool_checkpoint(store->pool);
}
