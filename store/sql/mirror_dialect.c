#include "store/sql/dialect.h"

#define RECORDS "$Pseriesfs_mirrors"
#define MAKE_RECORDS                                                                        \
    "CREATE TABLE " RECORDS " (id char(32) NOT NULL PRIMARY KEY, table_name text, version " \
    "text, state text)"
#define SELECT_KEYS "SELECT $C FROM $T WHERE 1 = 0"
#define RECALL "SELECT version, state FROM " RECORDS " WHERE id = '$I'"

/*
 * The server counts the rows written to a table, by whatever route, so nothing need be added to it.
 * TRUNCATE and other rewrites give it a new file instead. Counts that start anew could reach the
 * recorded one again, so the times of that count too; a crash sets the archiver's.
 */
#define ROWS_WRITTEN(view) \
    "(SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM " view " WHERE relid IN (TABLE tree))"
/* 1 if no transaction has written anything since the last mirror. */
#define RECORD_AGE "(SELECT age(xmin) FROM " RECORDS " WHERE id = '$I')"

/* clang-format off */
const MirrorDialect POSTGRESQL_MIRROR = {
    .table_options = "",
    .add_index = "CREATE INDEX ON $W ($K)",
    .analyze = "ANALYZE $W",
    .find_indexed =
        "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND "
        "attnum = indkey[0] WHERE indrelid = $R",
    .count_writes =
        "WITH RECURSIVE tree(id) AS (SELECT oid FROM pg_class WHERE oid = $R UNION "
        "SELECT inhrelid FROM tree, pg_inherits, pg_class p WHERE inhparent = id AND p.oid = id "
        "AND p.relkind = 'p') "
        "SELECT (current_setting('track_counts')::boolean AND "
        "bool_and(relkind IN ('r', 'p')))::int, "
        "md5(concat(string_agg(concat(oid, ':', relfilenode), ' ' ORDER BY oid), "
        "(SELECT stats_reset FROM pg_stat_database WHERE datname = current_database()), "
        "(SELECT stats_reset FROM pg_stat_archiver), "
        "(SELECT string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod), ' ' "
        "ORDER BY attnum) FROM pg_attribute WHERE attrelid = $R AND attnum > 0))), "
        ROWS_WRITTEN("pg_stat_all_tables") ", " ROWS_WRITTEN("pg_stat_xact_all_tables")
        " FROM pg_class WHERE oid IN (TABLE tree)",
    /* A session publishes its counts as it ends, or at most 10 seconds after it has become idle. */
    .find_writers =
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND "
        "pid <> pg_backend_pid() AND has_table_privilege(usesysid, $R, 'INSERT, UPDATE, DELETE') "
        "AND (state = 'idle' AND state_change < now() - interval '15 s') IS NOT TRUE AND "
        RECORD_AGE " > 1",
    .count_rows = "SELECT count(*), count(*) FILTER (WHERE age(xmin) < " RECORD_AGE ") FROM ",
    .make_records = MAKE_RECORDS,
    .recall = RECALL,
    .record =
        "INSERT INTO " RECORDS " VALUES ('$I', $R, '$V', '$S') ON CONFLICT (id) DO UPDATE SET "
        "table_name = excluded.table_name, version = excluded.version, state = excluded.state",
    .make_keys = "CREATE TEMPORARY TABLE " MIRROR_KEYS " ON COMMIT DROP AS " SELECT_KEYS,
    .keys_loaded = "ANALYZE " MIRROR_KEYS,
    .delete_from = "DELETE FROM ",
    .delete_using = " t USING " MIRROR_KEYS " k WHERE $K",
};

/*
 * MySQL tells only the second of a table's last change, and forgets even that. Triggers would fail
 * others' writes once their definer is gone, and keep a dump from being restored. So the server sums
 * the rows as this transaction sees them, which leaves out whatever others commit meanwhile.
 */
const MirrorDialect MYSQL_MIRROR = {
    .table_options = " ENGINE = InnoDB",
    .add_index = "CREATE INDEX seriesfs_keys ON $W ($K)",
    .indexed_characters = 700,
    .find_indexed =
        "SELECT column_name FROM information_schema.statistics WHERE seq_in_index = 1 AND "
        MYSQL_IS_TARGET("table_schema", "table_name"),
    .checksum = "CHECKSUM TABLE $W EXTENDED",
    .list_columns = "SHOW COLUMNS FROM $W",
    .make_records = MAKE_RECORDS " ENGINE = InnoDB CHARACTER SET utf8mb4",
    /* Another mirror then waits, before it takes its snapshot. */
    .recall = RECALL " FOR UPDATE",
    .record = "REPLACE INTO " RECORDS " VALUES ('$I', $H, '$V', '$S')",
    /* Without an index on either side, the server would compare every row with every key. */
    .make_keys = "CREATE TEMPORARY TABLE " MIRROR_KEYS " (INDEX ($K)) " SELECT_KEYS,
    .delete_from = "SET foreign_key_checks = 0; DELETE t FROM ",
    .delete_using = " t, " MIRROR_KEYS " k WHERE $K; SET foreign_key_checks = 1",
    .bytes_type = "BINARY",
};
/* clang-format on */
