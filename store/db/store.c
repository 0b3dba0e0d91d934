#include "store/db/store.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>

#include "store/base/file.h"
#include "store/base/limits.h"
#include "store/db/listing.h"
#include "store/db/query.h"
#include "store/db/upgrade.h"

#define APPLICATION_ID 1397052998 /* "SERF" */

enum {
    UPGRADE_WAIT_MICROS = G_USEC_PER_SEC,
    UPGRADE_PAUSE_MICROS = 50000,
};

static const char LOCK_NAME[] = "write.lock";

/* SQLite silently ignores these in any other order. */
static const char PAGES[] =
    "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";

/* Format 1, from which store/db/upgrade.h leads on. docs/format.md explains each column. */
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
    bool is_read_only;
    Pool *pool;
    Listings *listings;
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
    return format ||
           (script_run(store, TABLES, error) && script_run(store, FORMAT_2_TABLES, error) &&
            txn_commit(txn, error) && file_sync_path(parent, error));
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

static void store_connect(Store *store, PoolAccess access)
{
    g_autofree char *database = g_build_filename(store->directory, STORE_DATABASE_NAME, NULL);
    g_autofree char *lock = g_build_filename(store->directory, LOCK_NAME, NULL);
    g_clear_pointer(&store->pool, pool_free);
    store->pool = pool_new(database, lock, access);
}

static bool store_open_to_read(Store *store, GError **error)
{
    store->is_read_only = true;
    store->scratch = g_strdup(g_get_tmp_dir());
    store_connect(store, POOL_READ);
    pool_adapt(store->pool, 1, FORMAT_2_VIEWS);
    int64_t format;
    return format_read(store, &format, error) &&
           (format || fail(error, ERROR_NOT_FOUND, "there is no store at %s", store->directory));
}

/*
 * An earlier release reads the format only once, and would take newer records for damage. So the
 * upgrade needs the store to itself. Others that came to upgrade it too let go between their tries.
 */
static bool store_upgrade_alone(Store *store, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + UPGRADE_WAIT_MICROS;
    for (int64_t format = 1; format < STORE_FORMAT;) {
        g_autoptr(GError) cause = NULL;
        bool is_alone = pool_exclude_others(store->pool, &cause);
        if (is_alone)
            store_upgrade(store, &cause);
        store_connect(store, POOL_WRITE);
        if (is_alone || !error_is(cause, ERROR_BUSY))
            return error_pass(error, &cause);
        if (g_get_monotonic_time() > deadline)
            return fail(error, ERROR_BUSY,
                        "another program has it open, such as an earlier release of seriesfs: "
                        "unmount the store or let that command end, and try again");
        g_usleep(g_random_int_range(0, UPGRADE_PAUSE_MICROS));
        if (!format_read(store, &format, error))
            return false;
    }
    return true;
}

static bool store_open_to_write(Store *store, bool create, bool upgrades, GError **error)
{
    store_connect(store, create ? POOL_CREATE : POOL_WRITE);
    int64_t format;
    if (!format_read(store, &format, error) || (!format && !tables_create(store, error)))
        return false;
    if (format == 1 && !upgrades)
        return store_open_to_read(store, error);
    g_autoptr(GError) cause = NULL;
    if (format == 1 && !store_upgrade_alone(store, &cause)) {
        /* Its pages are in no state to be written, but what is sound can still be saved. */
        if (error_is(cause, ERROR_DAMAGED))
            return store_open_to_read(store, error);
        g_prefix_error(&cause, "cannot upgrade the store %s: ", store->directory);
        return error_pass(error, &cause);
    }
    store->scratch = g_build_filename(store->directory, "scratch", NULL);
    return subdirectory_make(store->scratch, error) && subdirectory_make(store->spool, error);
}

static bool path_allows(const char *path, int mode)
{
    return faccessat(AT_FDCWD, path, mode, AT_EACCESS) == 0;
}

/* Sets is_read_only. */
static bool store_locate(Store *store, const char *given, bool create, GError **error)
{
    if (resolved_length(store->directory) > LIMIT_STORE_PATH_BYTES)
        return fail(error, ERROR_REFUSED,
                    "the store's path is longer than the limit of %d bytes: choose a shorter one, "
                    "or reach the folder through `mount --bind`",
                    LIMIT_STORE_PATH_BYTES);
    g_autofree char *database = g_build_filename(store->directory, STORE_DATABASE_NAME, NULL);
    if (path_allows(database, R_OK)) {
        store->is_read_only = !path_allows(database, W_OK) || !path_allows(store->directory, W_OK);
        return true;
    }
    if (errno != ENOENT)
        return fail_errno(error, "cannot open the store %s", given);
    return create ? directory_claim(store->directory, database, error)
                  : fail(error, ERROR_NOT_FOUND, "there is no store at %s", given);
}

static Store *store_new(const char *directory, bool create, bool upgrades, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->listings = listings_new();
    store->directory = g_canonicalize_filename(directory, NULL);
    store->spool = g_build_filename(store->directory, "spool", NULL);
    bool opened = store_locate(store, directory, create, error) &&
                  (store->is_read_only ? store_open_to_read(store, error)
                                       : store_open_to_write(store, create, upgrades, error));
    return opened ? g_steal_pointer(&store) : NULL;
}

Store *store_open(const char *directory, bool create, GError **error)
{
    return store_new(directory, create, true, error);
}

Store *store_inspect(const char *directory, GError **error)
{
    return store_new(directory, false, false, error);
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_clear_pointer(&store->pool, pool_free);
    listings_free(store->listings);
    g_free(store->directory);
    g_free(store->scratch);
    g_free(store->spool);
    g_free(store);
}

void store_disconnect(Store *store)
{
    pool_disconnect(store->pool);
}

/* Counting its memory would take one lock, shared by all threads, at every allocation. */
void store_tune_process(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool store_is_read_only(const Store *store)
{
    return store->is_read_only;
}

bool store_check_writable(const Store *store, GError **error)
{
    return !store->is_read_only || fail_read_only(store->directory, error);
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

GStrv store_list_spooled(const Store *store, int64_t dataset)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autofree char *prefix = g_strdup_printf("%" PRId64 ".", dataset);
    g_autoptr(GDir) entries = g_dir_open(store->spool, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(store->spool, name, NULL);
        if (g_str_has_prefix(name, prefix))
            g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}

char *store_rejected_directory(const Store *store, int64_t dataset)
{
    return g_strdup_printf("%s/" STORE_REJECTED_NAME "/%" PRId64, store->directory, dataset);
}

Listings *store_listings(const Store *store)
{
    return store->listings;
}

void store_checkpoint(Store *store)
{
    pool_checkpoint(store->pool);
}
