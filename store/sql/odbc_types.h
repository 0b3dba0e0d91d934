/* What the column types that an ODBC driver reports can hold. */
#pragma once

#include <sqlext.h>

#include "store/sql/dialect.h"

/* @type_name is the server's own name for the type. Leaves out the column's name. */
ServerColumn odbc_describe_type(const SqlDialect *dialect, SQLSMALLINT type, const char *type_name,
                                int size, int decimals);
