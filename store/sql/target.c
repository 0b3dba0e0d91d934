/* A type that is not listed here is never written to: servers convert values without a word. */
#include "store/sql/target.h"

typedef struct {
    const char *names; /* with a space on either side of each */
    ServerType holds;
    ServerQuirk quirk;
} KnownType;

static const KnownType POSTGRESQL_TYPES[] = {
    {" text varchar json enum ", HOLDS_TEXT, QUIRK_NONE},
    {" bpchar ", HOLDS_TEXT, QUIRK_ADDS_SPACES},
    {" uuid ", HOLDS_TEXT, QUIRK_UUID},
    {" time ", HOLDS_TEXT, QUIRK_TIME_OF_DAY},
    {" bool ", HOLDS_BOOLEAN, QUIRK_NONE},
    {" int2 int4 int8 ", HOLDS_INTEGER, QUIRK_NONE},
    {" numeric ", HOLDS_DECIMAL, QUIRK_NONE},
    {" float4 ", HOLDS_SINGLE, QUIRK_NONE},
    {" float8 ", HOLDS_DOUBLE, QUIRK_NONE},
    {" date ", HOLDS_DATE, QUIRK_NONE},
    {" timestamp ", HOLDS_WALL_TIME, QUIRK_NONE},
    {" timestamptz ", HOLDS_MOMENT, QUIRK_NONE},
    {NULL, HOLDS_OTHER, QUIRK_NONE},
};

static const KnownType MYSQL_TYPES[] = {
    {" varchar tinytext text mediumtext longtext ", HOLDS_TEXT, QUIRK_NONE},
    {" char ", HOLDS_TEXT, QUIRK_DROPS_SPACES},
    {" enum ", HOLDS_TEXT, QUIRK_ENUM},
    {" uuid ", HOLDS_TEXT, QUIRK_UUID},
    {" time ", HOLDS_TEXT, QUIRK_TIME_OF_DAY},
    {" tinyint smallint mediumint int bigint ", HOLDS_INTEGER, QUIRK_NONE},
    {" year ", HOLDS_INTEGER, QUIRK_YEAR},
    {" decimal ", HOLDS_DECIMAL, QUIRK_NONE},
    {" float ", HOLDS_SINGLE, QUIRK_NONE},
    {" double ", HOLDS_DOUBLE, QUIRK_NONE},
    {" date ", HOLDS_DATE, QUIRK_NONE},
    {" datetime ", HOLDS_WALL_TIME, QUIRK_NONE},
    {" timestamp ", HOLDS_MOMENT, QUIRK_NONE},
    {NULL, HOLDS_OTHER, QUIRK_NONE},
};

static void apply_type(ServerColumn *column, const KnownType *type, char *const *row)
{
    g_autofree char *word = g_strdup_printf(" %s ", row[DESCRIBED_BASE_TYPE]);
    while (type->names && !strstr(type->names, word))
        type++;
    column->type = g_intern_string(row[DESCRIBED_TYPE]);
    column->holds = type->holds;
    column->quirk = type->quirk;
    column->required = *row[DESCRIBED_REQUIRED] == '1';
    column->ascii_only = *row[DESCRIBED_ASCII_ONLY] == '1';
    int size = (int)g_ascii_strtoll(row[DESCRIBED_SIZE], NULL, 10);
    if (type->quirk == QUIRK_TIME_OF_DAY)
        column->decimals = size;
    else if (type->holds == HOLDS_TEXT)
        column->size = size;
}

void target_apply_types(GArray *columns, const SqlDialect *dialect, const GPtrArray *rows)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++)
        g_hash_table_insert(by_name, ((char **)rows->pdata[i])[DESCRIBED_NAME], rows->pdata[i]);
    for (size_t i = 0; i < columns->len; i++) {
        ServerColumn *column = server_column(columns, i);
        char *const *row = g_hash_table_lookup(by_name, column->name);
        if (row)
            apply_type(column, dialect == &MYSQL_DIALECT ? MYSQL_TYPES : POSTGRESQL_TYPES, row);
        else
            column->holds = HOLDS_OTHER;
    }
}

const LoadScript *target_choose_script(const SqlDialect *dialect, char *const *row, bool append,
                                       GError **error)
{
    const char *kind = row ? row[TABLE_KIND] : "other";
    bool copyable = g_str_equal(kind, "copyable");
    if (g_str_equal(kind, "other"))
        error_set(error, ERROR_REFUSED,
                  "it is a view or a foreign table, which hides what becomes of the rows; name the "
                  "table behind it");
    else if (g_str_equal(kind, "untransacted") || (copyable && append))
        error_set(error, ERROR_REFUSED,
                  "the table's engine cannot undo an export that fails; change it to InnoDB");
    else if (append)
        return &dialect->append;
    else if (*row[TABLE_DEPENDENT])
        error_set(error, ERROR_REFUSED,
                  "table %s has a foreign key to it, so its rows cannot be replaced",
                  row[TABLE_DEPENDENT]);
    else
        return g_str_equal(kind, "plain") ? &dialect->refill : &dialect->refill_special;
    return NULL;
}
