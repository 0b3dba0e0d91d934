/* Finds a mirrored table's rows by their time and keys. */
#pragma once

#include "store/sql/changes.h"
#include "store/sql/load.h"

/* To the new table that has taken the rows. */
bool mirror_add_index(Load *load, const Schema *schema, GError **error);

/* Fails unless each removed row is one row of the table, and that is gone afterwards. */
bool mirror_delete_rows(Load *load, const LoadScript *script, Changes *changes, GError **error);
