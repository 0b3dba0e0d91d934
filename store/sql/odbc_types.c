/* Describes the columns of an ODBC result. */
#include "store/sql/odbc_types.h"

enum {
    TYPE_DATETIMEOFFSET = -155, /* SQL_SS_TIMESTAMPOFFSET */
};

/* ODBC has one type for all times, so the server's own name for it says the rest. */
static ServerColumn describe_time(const SqlDialect *dialect, const char *type_name, int decimals)
{
    if (g_ascii_strcasecmp(type_name, dialect->types[HOLDS_MOMENT]) == 0)
        return (ServerColumn){.holds = HOLDS_MOMENT, .decimals = decimals};
    if (dialect == &SQLSERVER_DIALECT && !g_str_equal(type_name, "datetime2")) {
        /* FreeTDS calls a smalldatetime "datetime" too. The real one counts in 1/300 s. */
        bool small = g_str_equal(type_name, "smalldatetime") || decimals == 0;
        decimals = small ? DECIMALS_NO_SECONDS : 2;
    }
    return (ServerColumn){.holds = HOLDS_WALL_TIME, .decimals = decimals};
}

ServerColumn odbc_describe_type(const SqlDialect *dialect, SQLSMALLINT type, const char *type_name,
                                int size, int decimals)
{
    /* Drivers may give these as text, but the server parses or converts it. */
    if (g_str_equal(type_name, "xml") || g_str_equal(type_name, "sql_variant"))
        return (ServerColumn){.holds = HOLDS_OTHER};
    ServerQuirk quirk = type == SQL_CHAR || type == SQL_WCHAR ? QUIRK_ADDS_SPACES : QUIRK_NONE;
    switch (type) {
    case SQL_BIT:
        return (ServerColumn){.holds = HOLDS_BOOLEAN};
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 4};
    case SQL_BIGINT:
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 8};
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return (ServerColumn){.holds = HOLDS_DECIMAL, .size = size, .decimals = decimals};
    case SQL_REAL:
        return (ServerColumn){.holds = HOLDS_SINGLE, .decimals = DECIMALS_ANY};
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return (ServerColumn){.holds = HOLDS_DOUBLE, .decimals = DECIMALS_ANY};
    case SQL_TYPE_DATE:
        return (ServerColumn){.holds = HOLDS_DATE};
    case SQL_TYPE_TIMESTAMP:
        return describe_time(dialect, type_name, decimals);
    case TYPE_DATETIMEOFFSET:
        return (ServerColumn){.holds = HOLDS_MOMENT, .decimals = decimals};
    case SQL_CHAR:
    case SQL_VARCHAR:
    case SQL_LONGVARCHAR:
        return (ServerColumn){.holds = HOLDS_TEXT,
                              .quirk = quirk,
                              .size = size,
                              .ascii_only = dialect == &SQLSERVER_DIALECT};
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR:
        return (ServerColumn){.holds = HOLDS_TEXT, .quirk = quirk, .size = size};
    default:
        return (ServerColumn){.holds = HOLDS_OTHER};
    }
}
