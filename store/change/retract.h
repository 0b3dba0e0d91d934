/* Withdraws one delivery and keeps later work. */
#pragma once

#include "store/change/commit.h"

/*
 * Each cell and row that version @number changed, and that still stands as it left it, goes back
 * to its last state from a version that is not retracted. Without @force, refuses if a later
 * delivery sent stored values again within that period. A refusal is the caller's to log.
 */
Prepared *retract_prepare(Store *store, int64_t dataset, int64_t number, bool force,
                          GError **error);

/* Prepares and publishes. */
LogEntry *dataset_retract(Store *store, int64_t dataset, int64_t number, bool force,
                          const Origin *origin, GError **error);
