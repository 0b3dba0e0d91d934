/* Keeps refused files in their dataset's rejected/, each beside NAME.error.txt. Thread-safe. */
#pragma once

#include "fs/drop/spool.h"

/*
 * Moves the file out of @spool, which may be NULL to leave only the reason. An earlier file of that
 * name is renamed unless it has the same bytes. One that cannot be moved stays for recovery.
 * Failures go to the system log, since the refusal itself is what the writer must hear.
 */
void rejected_keep(Store *store, const SpoolLabel *label, Spool *spool, const char *reason);

/* Removes the reason that stood beside the rejected file at @path, and returns it or NULL. */
char *rejected_take_reason(const char *path);

/* Removes the reason that rejected_keep() left without a file. */
void rejected_withdraw_reason(Store *store, const SpoolLabel *label);
