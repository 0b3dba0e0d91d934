/*
 * The SQL with which a mirror knows what a table holds, and deletes single rows. Beside those of
 * dialect.h, it has these placeholders:
 *   $P      the table's schema and a dot, if it is known
 *   $I      a digest of the table's name, in hexadecimal
 *   $W      the table that takes the rows, $T or $N
 *   $V, $S  the version that the table holds, and a digest of its state
 *   $K      the key columns as an index lists them, or a condition on those of `t` and `k`
 */
#pragma once

/* The values in the answer to count_writes. */
enum {
    STATE_IS_COUNTED, /* 0 if changes could pass unseen */
    STATE_DEFINITION,
    STATE_CHANGES, /* how many rows were ever written, as far as the server has published that */
    STATE_OWN_CHANGES, /* and by this session, which it has not */
};

/* The values in the answer to recall. */
enum {
    RECORD_VERSION,
    RECORD_STATE,
};

/* The temporary table of the keys to delete. */
#define MIRROR_KEYS "seriesfs_deleted_keys"

typedef struct {
    const char *table_options; /* added for a new table */
    const char *add_index;     /* to a new table */
    int indexed_characters;    /* the most of all texts in an index; 0 if it takes them whole */
    const char *analyze; /* after all rows were sent, or the index would go unused; may be NULL */
    const char *find_indexed; /* lists the columns that an index starts with */

    /* The table's state is told by the first, or else by the other two. */
    const char *count_writes;
    const char *checksum;     /* the table's name, and a sum of its rows */
    const char *list_columns; /* each row starts with a name and a type */

    /* With count_writes. The first lists sessions whose writes may not be counted yet. */
    const char *find_writers;
    const char *count_rows; /* before the table: all rows, and those newer than the record */

    const char *make_records, *recall, *record;

    const char *make_keys; /* with the key columns as $C */
    const char *keys_loaded;
    const char *delete_from, *delete_using; /* before and after the table */
    const char *bytes_type; /* for a CAST, where collations often equate texts; may be NULL */
} MirrorDialect;

extern const MirrorDialect POSTGRESQL_MIRROR, MYSQL_MIRROR;
