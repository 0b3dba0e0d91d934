/* The selectors that must know each series as a whole: fill/, head/, tail/ and wide/. */
#pragma once

#include "store/select/select.h"

/*
 * All that @selection asks for: select_open(), and then those four in that order. Reads the keys
 * first, and so refuses a result past a limit before it has given a row.
 */
Source *select_shaped(const Snapshot *snapshot, const Selection *selection, GError **error);

/* The rows of its columns.csv. */
Source *select_shaped_summary(const Snapshot *snapshot, const Selection *selection, GError **error);
