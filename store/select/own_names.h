/* A report's own columns keep their names, whatever those of the dataset are called. */
#pragma once

#include "store/table/schema.h"

/*
 * Where the time, or a column after the leading ones, is called @name, it gets a number, as a
 * repeated name in a file does. @schema is not yet shared.
 */
void schema_reserve_name(Schema *schema, const char *name);
