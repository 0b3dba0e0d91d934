/* MySQL's column types, and the values of a prepared statement's result as text. */
#pragma once

#include <mysql.h>

#include "store/sql/server_column.h"
#include "store/value/cell.h"

/* Where one column of a fetched row arrives. */
typedef struct {
    union {
        int64_t integer;
        float single;
        double real;
        MYSQL_TIME time;
    };
    unsigned long length;
    my_bool is_null;
    bool binary, bits;
    char *text; /* for g_free() */
    char printed[CELL_PRINT_MAX];
} Slot;

/* Leaves out the name. */
ServerColumn field_describe(const MYSQL_FIELD *field);

/* Prepares @slot, which starts zeroed, to receive the field's values. */
MYSQL_BIND slot_bind(Slot *slot, const MYSQL_FIELD *field, ServerType holds);

/* Lends the value that was last fetched. Call it once for each. */
Text slot_text(Slot *slot, const MYSQL_BIND *bind);
