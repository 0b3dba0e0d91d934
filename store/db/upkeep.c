#include "store/db/upkeep.h"

#include <sys/stat.h>

#include "store/base/progress.h"
#include "store/db/memo_age.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"

enum {
    COPY_REPORT_STEPS = 1000,
    SHRINK_FIRST_PAGES = 8,
    SHRINK_STEP_PAGES = 2048,
    SHRINK_PAUSE_MICROS = 2000, /* in which a waiting commit gets the lock */
    REWRITE_BYTES_MAX = 64 << 20,
    READERS_WAIT_MICROS = 2 * G_USEC_PER_SEC,
    READERS_POLL_MICROS = 20000,
};

bool database_verify(Store *store, const char *table, GError **error)
{
    g_auto(Query) query =
        table ? query_start(store, "SELECT integrity_check FROM pragma_integrity_check(?)",
                            PARAMS(TEXT(table)))
              : query_start(store, "PRAGMA integrity_check(1)", NULL);
    if (!query_step(&query) || g_str_equal(query_text(&query, 0), "ok"))
        return query_check(&query, error);
    /* It may come under a heading. */
    const char *finding = query_text(&query, 0), *last_line = strrchr(finding, '\n');
    return fail(error, ERROR_DAMAGED, "the database is damaged: %s",
                last_line ? last_line + 1 : finding);
}

bool records_verify(Store *store, GError **error)
{
    static const struct {
        const char *table, *sql;
    } TABLES[] = {
        {"tags", "SELECT sum(verified(checksum, dataset, name, version)) FROM tags"},
        {"identities", "SELECT sum(verified(checksum, dataset, uuid, origin, origin_version,"
                       " origin_hash)) FROM identities"},
        {"memos", "SELECT sum(verified(checksum, dataset, name, value)) FROM memos"},
        {"pruned",
         "SELECT sum(verified(checksum, dataset, number, " PRUNED_VALUES ")) FROM pruned"},
        {"retractions",
         "SELECT sum(verified(checksum, dataset, version, made, head)) FROM retractions"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        int64_t records;
        if (!query_value(store, TABLES[i].sql, NULL, &records, error) ||
            !database_verify(store, TABLES[i].table, error)) {
            g_prefix_error(error, "the table of %s: ", TABLES[i].table);
            return false;
        }
    }
    return true;
}

static int id_compare(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

GTree *dataset_names(Store *store, GError **error)
{
    g_autoptr(GTree) names = g_tree_new_full(id_compare, NULL, NULL, g_free);
    g_auto(Query) query = query_start(store, "SELECT id, name FROM datasets NOT INDEXED", NULL);
    while (query_step(&query))
        g_tree_insert(names, GSIZE_TO_POINTER(query_int(&query, 0)),
                      g_utf8_make_valid(query_text(&query, 1), -1));
    return query_check(&query, error) ? g_steal_pointer(&names) : NULL;
}

/* Its checksum finds a tag whose `dataset` is damaged. Other datasets' damage is passed over. */
GHashTable *versions_tagged(Store *store, int64_t dataset, GError **error)
{
    if (!database_verify(store, "tags", error))
        return NULL;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_auto(Query) query =
        query_start(store,
                    "SELECT version, verified(checksum, dataset, name, version) FROM tags"
                    " WHERE dataset = ?1 OR checksum = checksum(?1, name, version)",
                    PARAMS(INT(dataset)));
    while (query_step(&query))
        g_hash_table_add(numbers, GSIZE_TO_POINTER(query_int(&query, 0)));
    return query_check(&query, error) ? g_steal_pointer(&numbers) : NULL;
}

static bool database_used_bytes(Store *store, int64_t *bytes, GError **error)
{
    return query_value(store,
                       "SELECT (page_count - freelist_count) * page_size"
                       " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                       NULL, bytes, error);
}

typedef struct {
    const char *path;
    int64_t total_bytes;
} CopyProgress;

static int copy_report(void *data)
{
    const CopyProgress *progress = data;
    struct stat status;
    if (stat(progress->path, &status) == 0)
        progress_report("Copying", MIN(status.st_size, progress->total_bytes),
                        progress->total_bytes);
    return 0;
}

/* Into WAL mode, which VACUUM does not carry over. These modes leave no other file behind. */
static bool copy_finish(const char *path, GError **error)
{
    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL)
                     ?: sqlite3_exec(copy,
                                     "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF;"
                                     "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL",
                                     NULL, NULL, NULL);
    sqlite3_close(copy);
    return status == SQLITE_OK || fail(error, status == SQLITE_FULL ? ERROR_FULL : ERROR_SYSTEM,
                                       "%s", sqlite3_errstr(status));
}

/* Row by row, since a copy of the pages would take along what lies in their unused parts. */
bool database_copy(Store *store, const char *path, GError **error)
{
    g_autoptr(Connection) connection = connection_borrow(store_pool(store), error);
    CopyProgress progress = {.path = path};
    if (!connection || !database_used_bytes(store, &progress.total_bytes, error))
        return false;
    int64_t unused;
    sqlite3_progress_handler(connection->db, COPY_REPORT_STEPS, copy_report, &progress);
    bool copied = query_value(store, "VACUUM INTO ?", PARAMS(TEXT(path)), &unused, error);
    sqlite3_progress_handler(connection->db, 0, NULL, NULL);
    if (copied && copy_finish(path, error))
        return true;
    g_prefix_error(error, "cannot copy the database to %s: ", path);
    return false;
}

static bool pages_release(Store *store, int64_t pages, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    for (; txn && pages > 0; pages--)
        if (!query_write(store, "PRAGMA incremental_vacuum(1)", NULL, error))
            return false;
    return txn && txn_commit(txn, error);
}

/* Pages move through the log, so each step may take only the room that those before it made. */
static bool pages_release_all(Store *store, GError **error)
{
    int64_t left;
    if (!query_value(store, "PRAGMA freelist_count", NULL, &left, error))
        return false;
    pool_truncate_log(store_pool(store));
    for (int64_t freed = 0, pages; left; freed += pages, left -= pages) {
        pages = MIN(left, CLAMP(freed / 2, SHRINK_FIRST_PAGES, SHRINK_STEP_PAGES));
        if (!pages_release(store, pages, error))
            return false;
        pool_truncate_log(store_pool(store));
        progress_report("Freeing space", freed + pages, freed + left);
        if (pages == SHRINK_STEP_PAGES)
            g_usleep(SHRINK_PAUSE_MICROS);
    }
    return true;
}

/*
 * SQLite zeroes a row that it deletes, but not always the place from which it once moved that row.
 * Only a rewrite clears those. It holds the lock throughout, so a large store is spared it, and so
 * is one whose disk or damage does not allow it.
 */
static bool database_rewrite(Store *store, GError **error)
{
    int64_t bytes;
    if (!database_used_bytes(store, &bytes, error))
        return false;
    g_autoptr(GError) cause = NULL;
    return bytes > REWRITE_BYTES_MAX || script_run(store, "VACUUM", &cause) ||
           error_is(cause, ERROR_FULL) || error_is(cause, ERROR_DAMAGED) ||
           error_pass(error, &cause);
}

static bool log_wipe(Store *store, GError **error)
{
    for (int waited = 0; waited < READERS_WAIT_MICROS; waited += READERS_POLL_MICROS) {
        g_autoptr(GError) cause = NULL;
        if (pool_empty_log(store_pool(store), &cause) || !error_is(cause, ERROR_BUSY))
            return error_pass(error, &cause);
        g_usleep(READERS_POLL_MICROS);
    }
    return fail(error, ERROR_BUSY, "the store is still being read as it was before");
}

bool database_shrink(Store *store, GError **error)
{
    return pages_release_all(store, error) && database_rewrite(store, error) &&
           log_wipe(store, error);
}

#define WHERE_NUMBER(family) " WHERE dataset = ? AND " MEMO_IS(family) " AND " MEMO_NUMBER(family)

/* A retraction asks only about the entries after its version's. */
bool resent_memos_prune(Store *store, int64_t dataset, int64_t last, GError **error)
{
    return query_write(store, "DELETE FROM memos" WHERE_NUMBER(RESENT_MEMOS) " <= ?",
                       PARAMS(INT(dataset), INT(last)), error);
}

/* The saves of an earlier version's workbooks may hold rows that only this version had. */
bool version_prune(Store *store, const Version *version, GError **error)
{
    return query_write(store, "DELETE FROM memos" WHERE_NUMBER(SAVE_MEMOS) " = ?",
                       PARAMS(INT(version->dataset), INT(version->number)), error) &&
           query_write(store, MEMOS_EMPTY WHERE_NUMBER(SAVE_MEMOS) " < ? AND value != ''",
                       PARAMS(INT(version->dataset), INT(version->number)), error) &&
           query_write(store,
                       "INSERT INTO pruned (dataset, number, committed_at, hash, checksum)"
                       " VALUES (?1, ?2, ?3, ?4, checksum(?1, ?2, checksum(?3, ?4)))",
                       PARAMS(INT(version->dataset), INT(version->number),
                              INT(version->committed_at), HASH(version->hash)),
                       error) &&
           query_write(store, "DELETE FROM versions WHERE dataset = ? AND number = ?",
                       PARAMS(INT(version->dataset), INT(version->number)), error);
}
