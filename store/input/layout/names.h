/* Pairs the names in a header with the dataset's, in time linear in their number. */
#pragma once

#include "store/table/column_settings.h"
#include "store/table/schema.h"

typedef struct NameIndex NameIndex;

/* @known may be NULL. With @units, a unit in square brackets is no part of a name. */
NameIndex *name_index_new(const Schema *known, const Settings *settings, bool units);
void name_index_free(NameIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameIndex, name_index_free)

/* The column with this name or alias, or the only one that has it in another letter case. May be
 * NULL. */
const Column *name_index_find(const NameIndex *index, const char *name);

/* That column's name, even if so far only the settings have it. May be NULL. */
const char *name_index_spell(const NameIndex *index, const char *name);

/* Returns @name in NFC, or with _2, _3 and so on if @taken has it, and adds it there. */
char *name_make_unique(GHashTable *taken, const char *name);

/* The field that has exactly this name, else the first that matches it. -1 if there is none. */
int names_find(char *const *names, const char *name);

/* The same for the dataset's column @name, and failing that, for its aliases. */
int names_find_column(char *const *names, const Settings *settings, const char *name);
