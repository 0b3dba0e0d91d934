#include "store/sql/dialect.h"

#define RECORDS "$Pseriesfs_mirrors"
#define MAKE_RECORDS                                                                        \
    "CREATE TABLE " RECORDS " (id char(32) NOT NULL PRIMARY KEY, table_name text, version " \
    "text, state text)"
#define SELECT_KEYS "SELECT $C FROM $T WHERE 1 = 0"
#define RECALL "SELECT version, state FROM " RECORDS " WHERE id = '$I'"

/*
 * The server counts the rows written to a table, by whatever route, so nothing need be added to it.
 * TRUNCATE and other rewrites give it a new file instead.
 */
#define ROWS_WRITTEN(view) \
    "(SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM " view " WHERE relid IN (TABLE tree))"

/* clang-format off */
const MirrorDialect POSTGRESQL_MIRROR = {
    .table_options = "",
    .add_index = "CREATE INDEX ON $W ($K)",
    .analyze = "ANALYZE $W",
    .find_indexed =
        "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND "
        "attnum = indkey[0] WHERE indrelid = $R",
    .describe_state =
        "WITH RECURSIVE tree(id) AS (SELECT oid FROM pg_class WHERE oid = $R UNION "
        "SELECT inhrelid FROM tree, pg_inherits, pg_class p WHERE inhparent = id AND p.oid = id "
        "AND p.relkind = 'p') "
        "SELECT CASE WHEN current_setting('track_counts')::boolean AND "
        "bool_and(relkind IN ('r', 'p')) THEN 'watched' ELSE 'opaque' END, "
        "md5(concat(string_agg(concat(oid, ':', relfilenode), ' ' ORDER BY oid), "
        "(SELECT string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod), ' ' "
        "ORDER BY attnum) FROM pg_attribute WHERE attrelid = $R AND attnum > 0))), "
        ROWS_WRITTEN("pg_stat_all_tables") ", " ROWS_WRITTEN("pg_stat_xact_all_tables")
        " FROM pg_class WHERE oid IN (TABLE tree)",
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
 * MySQL tells only the second of a table's last change, and forgets even that. So triggers void the
 * record. They let a write pass if the table of records has been dropped (error 1146). A table that
 * was renamed has taken the old triggers along.
 */
#define TRIGGER(event) \
    "DROP TRIGGER IF EXISTS $Pseriesfs_$I_" event, \
    "CREATE TRIGGER $Pseriesfs_$I_" event " BEFORE " event " ON $W FOR EACH ROW BEGIN " \
    "DECLARE CONTINUE HANDLER FOR 1146 BEGIN END; IF NOT (@seriesfs_mirror <=> '$I') THEN " \
    "UPDATE seriesfs_mirrors SET state = '' WHERE id = '$I'; END IF; END"
#define OWN_TRIGGERS \
    "FROM information_schema.triggers WHERE " \
    MYSQL_IS_TARGET("event_object_schema", "event_object_table") \
    " AND trigger_name LIKE 'seriesfs_$I_%'"

const MirrorDialect MYSQL_MIRROR = {
    .table_options = " ENGINE = InnoDB",
    .add_index = "CREATE INDEX seriesfs_keys ON $W ($K)",
    .indexed_characters = 700,
    .find_indexed =
        "SELECT column_name FROM information_schema.statistics WHERE seq_in_index = 1 AND "
        MYSQL_IS_TARGET("table_schema", "table_name"),
    /* No trigger runs for TRUNCATE, for a change of partitions, or for a foreign key's cascade. */
    .describe_state =
        "SELECT CASE WHEN create_options LIKE '%partitioned%' OR EXISTS (SELECT 1 FROM "
        "information_schema.referential_constraints r WHERE "
        MYSQL_IS_TARGET("constraint_schema", "r.table_name")
        " AND CONCAT(update_rule, delete_rule) RLIKE 'CASCADE|SET') THEN 'opaque' "
        "WHEN (SELECT COUNT(*) " OWN_TRIGGERS ") = 3 THEN 'watched' ELSE 'unwatched' END, "
        "CONCAT_WS(' ', create_time, (SELECT MAX(created) " OWN_TRIGGERS "), "
        "(SELECT SUM(CRC32(CONCAT_WS(' ', ordinal_position, column_name, column_type))) "
        "FROM information_schema.columns c WHERE "
        MYSQL_IS_TARGET("c.table_schema", "c.table_name") "), EXISTS (SELECT 1 FROM $T)), 0, 0 "
        "FROM information_schema.tables t WHERE " MYSQL_IS_TARGET("t.table_schema", "t.table_name"),
    /* While a statement waits to add a trigger, new readers wait behind it. */
    .watch = {"SET lock_wait_timeout = 2", TRIGGER("insert"), TRIGGER("update"), TRIGGER("delete"),
              "SET lock_wait_timeout = DEFAULT"},
    .introduce = "SET @seriesfs_mirror = '$I'",
    .make_records = MAKE_RECORDS " ENGINE = InnoDB CHARACTER SET utf8mb4",
    /* Other writers then wait in their triggers. */
    .recall = RECALL " FOR UPDATE",
    .record = "REPLACE INTO " RECORDS " VALUES ('$I', $H, '$V', '$S')",
    .confirm =
        "UPDATE " RECORDS " SET state = '$S' WHERE id = '$I' AND version = '$V' AND state <> ''",
    /* Without an index on either side, the server would compare every row with every key. */
    .make_keys = "CREATE TEMPORARY TABLE " MIRROR_KEYS " (INDEX ($K)) " SELECT_KEYS,
    .delete_from = "SET foreign_key_checks = 0; DELETE t FROM ",
    .delete_using = " t, " MIRROR_KEYS " k WHERE $K; SET foreign_key_checks = 1",
    .bytes_type = "BINARY",
};
/* clang-format on */
