#include "store/db/upkeep.h"

#include "store/base/progress.h"
#include "store/db/query.h"

enum {
    COPY_STEP_PAGES = 4096,
    SHRINK_FIRST_PAGES = 8,
    SHRINK_STEP_PAGES = 2048,
};

bool database_verify(Store *store, const char *table, GError **error)
{
    g_auto(Query) query =
        table ? query_start(store, "SELECT * FROM pragma_integrity_check(?)", PARAMS(TEXT(table)))
              : query_start(store, "PRAGMA integrity_check(1)", NULL);
    if (!query_step(&query) || g_str_equal(query_text(&query, 0), "ok"))
        return query_check(&query, error);
    /* It may come under a heading. */
    const char *finding = query_text(&query, 0), *last_line = strrchr(finding, '\n');
    return fail(error, ERROR_DAMAGED, "the database is damaged: %s",
                last_line ? last_line + 1 : finding);
}

bool catalog_verify(Store *store, GError **error)
{
    static const struct {
        const char *table, *sql;
    } TABLES[] = {
        {"tags", "SELECT sum(verified(checksum, dataset, name, version)) FROM tags"},
        {"memos", "SELECT sum(verified(checksum, dataset, name, value)) FROM memos"},
        {"pruned", "SELECT sum(verified(checksum, dataset, number, committed_at)) FROM pruned"},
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

/* A stepped backup starts over after another connection's commit, unless a read is open. */
static int pages_copy(sqlite3 *from, sqlite3 *to)
{
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup)
        return sqlite3_errcode(to);
    int status;
    while ((status = sqlite3_backup_step(backup, COPY_STEP_PAGES)) == SQLITE_OK) {
        int pages = sqlite3_backup_pagecount(backup);
        progress_report("Copying", pages - sqlite3_backup_remaining(backup), pages);
    }
    int finished = sqlite3_backup_finish(backup);
    return status == SQLITE_DONE ? finished : status;
}

bool database_copy(Store *store, const char *path, GError **error)
{
    g_auto(Query) reading = query_start(store, "SELECT count(*) FROM datasets", NULL);
    if (!query_step(&reading))
        return query_check(&reading, error);

    sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, NULL);
    if (status == SQLITE_OK)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", NULL,
                              NULL, NULL);
    if (status == SQLITE_OK)
        status = pages_copy(sqlite3_db_handle(reading.statement), copy);
    sqlite3_close(copy);
    return status == SQLITE_OK ||
           fail(error, status == SQLITE_FULL ? ERROR_FULL : ERROR_SYSTEM,
                "cannot copy the database to %s: %s", path, sqlite3_errstr(status));
}

bool database_used_bytes(Store *store, int64_t *bytes, GError **error)
{
    return query_value(store,
                       "SELECT (page_count - freelist_count) * page_size"
                       " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                       NULL, bytes, error);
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
bool database_shrink(Store *store, GError **error)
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
    }
    return true;
}

bool version_prune(Store *store, const Version *version, GError **error)
{
    return query_write(
               store, "INSERT INTO pruned VALUES (?1, ?2, ?3, checksum(?1, ?2, ?3))",
               PARAMS(INT(version->dataset), INT(version->number), INT(version->committed_at)),
               error) &&
           query_write(store, "DELETE FROM versions WHERE dataset = ? AND number = ?",
                       PARAMS(INT(version->dataset), INT(version->number)), error);
}

/*
 * A state serves from its own version until its segment's next state. A retirement, whose body is
 * one zero byte, is needed only while the state before it is there to be hidden.
 */
bool states_prune(Store *store, int64_t dataset, GError **error)
{
    return query_write(store,
                       "DELETE FROM states AS s WHERE dataset = ?1 AND"
                       " (SELECT min(number) FROM versions WHERE dataset = ?1 AND number >= -s.age)"
                       " >= (SELECT -max(age) FROM states"
                       "     WHERE dataset = ?1 AND start = s.start AND age < s.age)",
                       PARAMS(INT(dataset)), error) &&
           query_write(store,
                       "DELETE FROM states AS s WHERE dataset = ?1 AND body = x'00' AND x'00' ="
                       " ifnull((SELECT body FROM states WHERE dataset = ?1 AND start = s.start"
                       "         AND age > s.age ORDER BY age LIMIT 1), x'00')",
                       PARAMS(INT(dataset)), error);
}
