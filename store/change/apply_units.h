/*
 * A unit is kept in the schema alone. dataset.ini shows it, and a `unit` that is saved there moves
 * into the schema as soon as that has its number column. Only `none` stays among the settings.
 */
#pragma once

#include "store/change/draft/draft.h"

void draft_take_units(Draft *draft);

/* The dataset's settings as dataset.ini shows them, with the units of the newest version. */
Settings *settings_with_units(Store *store, const Dataset *dataset, GError **error);
