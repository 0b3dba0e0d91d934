/* Feeds rows to a driver, spelling the next ones on other cores while the server stores these. */
#pragma once

#include "store/sql/client.h"
#include "store/sql/driver.h"

/* One whole load into @target, whose ServerColumns are @columns. Refuses a value that misfits. */
bool feed_rows(SqlConnection *connection, const char *target, const GArray *columns,
               const SqlRows *rows, GError **error);
