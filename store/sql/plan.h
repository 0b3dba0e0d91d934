/* Decides which column on the server takes each of a dataset's, in the order of fit.h. */
#pragma once

#include "store/sql/client.h"
#include "store/sql/dialect.h"

/*
 * The ServerColumns of a new table, with types that hold every value exactly. Where the server has
 * no such type the column is text, which is said in @notes.
 */
GArray *plan_new_columns(const SqlDialect *dialect, const SqlRows *rows, GString *notes,
                         GError **error);

/* Those of @existing that have the schema's names. Refuses a name that has none of its own. */
GArray *plan_existing_columns(const GArray *existing, const Schema *schema, GError **error);
