/* Holds rows against their columns' rules: minimum, maximum, enum and required. */
#pragma once

#include "store/table/block.h"
#include "store/table/column_settings.h"
#include "store/table/schema.h"

typedef struct ColumnRules ColumnRules;

bool column_has_rules(const ColumnSettings *section);

/*
 * For rows of @schema. With @keeps_empty, an empty cell only leaves the stored one as it is, and so
 * breaks no rule. Refuses a rule that does not suit its column's type. Borrows @settings.
 */
ColumnRules *column_rules_new(const Settings *settings, const Schema *schema, bool keeps_empty,
                              GError **error);
void column_rules_free(ColumnRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ColumnRules, column_rules_free)

/*
 * Notes what is wrong with @block, by its lines or else by its keys. Returns it without the cells
 * that `invalid = blank` empties, and sets the flags of their rows in @blanked, unless that is
 * NULL.
 */
Block *column_rules_apply(ColumnRules *rules, const Block *block, bool *blanked);

/* Refuses all that was noted, as faults of the input @name. Else counts the emptied in @notes. */
bool column_rules_conclude(const ColumnRules *rules, const char *name, GString *notes,
                           GError **error);

/* Whether only the stored rows can tell that no required cell is left empty. */
bool column_rules_leave_doubt(const ColumnRules *rules);
