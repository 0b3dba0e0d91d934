/* Keeps the settings that name columns in step with the columns. */
#pragma once

#include "store/table/schema.h"
#include "store/table/settings.h"

/*
 * Gives the settings of each column of @before the name that it has in @after, and makes the old
 * one an alias. The time counts too.
 */
void settings_follow_renames(Settings *settings, const Schema *before, const Schema *after);

/* Takes the column @name out of the lists of types, and removes its section. */
void settings_forget_column(Settings *settings, const char *name);

/* Spells each section's name as @schema does, and drops the aliases that are names there. */
void settings_follow_names(Settings *settings, const Schema *schema);

/* Refuses an alias that two columns have, or that is a column's name. @schema may be NULL. */
bool aliases_check(const Settings *settings, const Schema *schema, GError **error);

/* The name of the time or the column that matches @name, or NULL. */
const char *schema_spell(const Schema *schema, const char *name);
