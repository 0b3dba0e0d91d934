/* What a server's catalog says of the table that an export goes to. */
#pragma once

#include "store/sql/dialect.h"

/*
 * Narrows the @columns that a driver described to what their declared types are known to keep.
 * @rows answer the dialect's describe_columns, each as a GStrv.
 */
void target_apply_types(GArray *columns, const SqlDialect *dialect, const GPtrArray *rows);

/* The statements that keep the table, or a refusal. @row answers describe_table, or is NULL. */
const LoadScript *target_choose_script(const SqlDialect *dialect, char *const *row, bool append,
                                       GError **error);
