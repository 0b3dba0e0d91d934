/* Keeps a dataset's settings and its stored rows in agreement: keys, zone, types, `missing`, units
 * and rules. */
#pragma once

#include "store/change/draft/draft.h"

/*
 * Brings the draft's schema into line with its settings, reading the stored rows anew where that
 * takes it, and refusing if they do not fit. Keys or a zone that the settings leave unset stay as
 * they are. With @replacing, rows that could not be paired with new ones are just removed.
 */
bool draft_follow_settings(Draft *draft, bool replacing, Spill *spill, GError **error);

/* The other way round: makes the settings say what the draft's schema has. */
void draft_follow_schema(Draft *draft);

/* The `timezone` that @schema was made under. NULL if that is none, or left to the rows' offsets.
 */
const char *timezone_setting(const Schema *schema);
