/* The lists in dataset.ini that give columns a type: text, number, integer, boolean, timestamp. */
#pragma once

#include "store/table/schema.h"
#include "store/table/settings.h"

/* The type whose list has the column @name, or TYPE_UNDECIDED. */
ColumnType type_listed(const Settings *settings, const char *name);

/* Refuses a column that is in two lists. */
bool type_lists_check(const Settings *settings, GError **error);

void type_list_add(Settings *settings, ColumnType type, const char *name);

/* Takes each column of @schema out of the lists of the types that it does not have. */
void type_lists_follow(Settings *settings, const Schema *schema);

/* What to set so that the columns @names have @type, as in: `text = a,b` and `number = c`. */
char *type_lists_advise(const Settings *settings, ColumnType type, const char *const *names);
