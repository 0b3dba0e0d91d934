/* Finds columns by name, where schema_find() would be called for each of many. It borrows names. */
#pragma once

#include "store/table/column_settings.h"
#include "store/table/schema.h"

typedef struct NameIndex NameIndex;

/* @known may be NULL. With @units, a unit in square brackets is no part of a name. */
NameIndex *name_index_new(const Schema *known, const Settings *settings, bool units);

/* Of the time and the columns, by their own names only. @schema may be NULL. */
NameIndex *name_index_of_schema(const Schema *schema);

void name_index_free(NameIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameIndex, name_index_free)

/* NULL, or the column with this name or alias, or the only one with it in another letter case. */
const Column *name_index_find(const NameIndex *index, const char *name);

/* That column's name, even if it is the time or only the settings have it. May be NULL. */
const char *name_index_spell(const NameIndex *index, const char *name);
