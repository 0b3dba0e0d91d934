/*
 * The columns and time format of some rows. Immutable once it is shared, and counted by reference.
 */
#pragma once

#include "store/base/error.h"
#include "store/base/limits.h"
#include "store/table/type.h"

typedef struct {
    char *name;
    ColumnType type;
    uint32_t id;      /* names the column in chunks; 0 until it is stored */
    bool late;        /* added after the first version, so an update may leave it out */
    bool padded;      /* a key column that has held a value such as 007 */
    const char *unit; /* what its numbers were written with, such as $ or kW; interned, or NULL */
    TimestampFormat time;
    /* Interned, or NULL. What a typed input gave it as, so that it can go back as that: `category`,
     * `float32`, `int8` to `uint64`, or as in `decimal(12,2)`. Its cells need not fit that. */
    const char *origin;
    const char *identity; /* interned; NULL while that is its name. See column_identity() */
} Column;

/* What pairs the columns of two versions: a name that a rename does not change. */
static inline const char *column_identity(const Column *column)
{
    return column->identity ?: column->name;
}

/* Whether the same values have the same cells in both. */
bool column_same_cells(const Column *a, const Column *b);

/* Gives @column the type of @model, and all that goes with it. */
void column_take_type(Column *column, const Column *model);

/* Widens the type of @column, so that it holds the cells of @other too. */
void column_join(Column *column, const Column *other);

/* The cell as @column stores it, whose type is first widened if that is needed. */
Cell column_admit(Column *column, Cell cell, char buffer[CELL_PRINT_MAX]);

typedef struct {
    char *time_name; /* NULL in a reference table, whose rows all have time 0 */
    TimeFormat time;
    size_t leading; /* how many columns print before the time; 0 in a dataset */
    size_t count;   /* the time is not one of the columns */
    Column *columns;
    uint32_t last_id; /* the highest so far; chunks may still hold columns that were dropped */
    size_t key_count;
    size_t keys[LIMIT_KEY_COLUMNS]; /* indexes of columns, in sorting order */
} Schema;

Schema *schema_new(const char *time_name, TimeFormat time);
Schema *schema_copy(const Schema *schema);
Schema *schema_ref(const Schema *schema);
void schema_unref(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_unref)

/* Appends a copy of @column, and returns its index. */
size_t schema_add(Schema *schema, const Column *column);

/* The same for another version's column, which gets a number if its name is taken. */
size_t schema_add_apart(Schema *schema, const Column *column);

/* The time, the keys and each column for which @wanted is true (all, if NULL), in their order. */
Schema *schema_select(const Schema *schema, const bool *wanted);

/* The same, with the columns that schema_pair() finds in @other. */
Schema *schema_shared_with(const Schema *schema, const Schema *other);

/* Equal for names that match. @name is valid UTF-8. */
char *name_casefold(const char *name);

/* Whether two names are the same in NFC, ignoring letter case. */
bool names_match(const char *a, const char *b);

/* The column with exactly this name, else the only one that matches it. -1 if there is none. */
int schema_find(const Schema *schema, const char *name);

/* As schema_find(), but fails with the names that there are. */
int schema_require(const Schema *schema, const char *name, GError **error);

/* For each column of @to, the column of @from with exactly its name, or -1: see block_arrange(). */
int *schema_map(const Schema *to, const Schema *from);

/* The same by identity, for the schemas of two versions. */
int *schema_pair(const Schema *to, const Schema *from);

/* Keeps the column's identity. @schema is not yet shared. */
void schema_rename(Schema *schema, size_t column, const char *name);

/* @schema with the names that its columns have in the version @later. */
Schema *schema_named_as(const Schema *schema, const Schema *later);

/* Gives a column that is new beside those of @known an identity that none of them has. */
void column_make_distinct(Column *column, const Schema *known);

/*
 * The canonical cell that a user means by @text in that column, as in where/. It is lent from @text
 * or is in @buffer. Returns NULL, or else why the column has no such value; @cell is then the text.
 */
const char *schema_read_value(const Schema *schema, size_t column, const char *text, Cell *cell,
                              char buffer[CELL_PRINT_MAX]);

bool schema_is_key(const Schema *schema, size_t column);
bool schema_equal(const Schema *a, const Schema *b);

/* Whether rows of the two can be paired: the same keys, and times that count alike. */
bool schema_same_key(const Schema *a, const Schema *b);

/* The size of the header line of data.csv. */
int64_t schema_header_bytes(const Schema *schema);

/* The size of @rows lines of data.csv whose cells, times aside, take @cell_bytes. */
int64_t schema_rows_bytes(const Schema *schema, int64_t rows, int64_t cell_bytes);

/* The stored form: schema_json.c */
char *schema_to_json(const Schema *schema);
Schema *schema_from_json(const char *text, GError **error);
