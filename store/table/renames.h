/* Keeps the settings that name columns in step with the columns. */
#pragma once

#include "store/table/schema.h"
#include "store/table/settings.h"

/*
 * Gives the settings of each column of @before the name that it has in @after, and makes the old
 * one an alias. The time counts too.
 */
void settings_follow_renames(Settings *settings, const Schema *before, const Schema *after);

/* Removes the sections of the columns that @after lacks, and takes them out of the types' lists. */
void settings_follow_drops(Settings *settings, const Schema *before, const Schema *after);

/* Spells each section's name as @schema does, and drops the aliases that are names there. */
void settings_follow_names(Settings *settings, const Schema *schema);

/* Refuses an alias that two columns have, or that is a column's name. @schema may be NULL. */
bool aliases_check(const Settings *settings, const Schema *schema, GError **error);
