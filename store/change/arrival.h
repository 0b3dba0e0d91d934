/*
 * A named file on its way into a dataset, held against the last one accepted under that name in
 * that folder. So a feed that sends old rows again undoes no correction:
 *
 *   the file                                        what applies
 *   begins with all of the last one                 its new rows
 *   equals the last one, and the name has grown     nothing
 *   equals the last one, with the same set mtime    nothing
 *   begins like the last one, but ends sooner       all of it; a change is a likely accident
 *   anything else                                   all of it
 *
 * Under `replace` only the last two lines hold, and after a revert too. `force` takes all of it.
 */
#pragma once

#include "store/change/receipt.h"

#define REPEAT_NOTE "the same file was accepted here before; `import --force` applies it again"

typedef struct Arrival Arrival;

/*
 * Compares @file, which is the input of @change, and narrows both to what is new. They must outlive
 * the arrival. @start may be NULL, or is the receipt of bytes that the file is known to begin
 * with, which then need not be read.
 */
Arrival *arrival_open(Store *store, Change *change, InputFile *file, const Receipt *start,
                      GError **error);
void arrival_free(Arrival *arrival);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arrival, arrival_free)

/* False if a revert, or another file of this name, has come since it was opened. */
bool arrival_is_current(const Arrival *arrival);

typedef enum {
    REPEAT_NO,
    REPEAT_YES,      /* nothing of it applies */
    REPEAT_IF_MTIME, /* it would be, if its writer went on to set the mtime that it had before */
} Repeat;

/* Here and below, @mtime is NULL unless the file's writer has set one. */
Repeat arrival_repeats(const Arrival *arrival, const struct timespec *mtime);

/* Has the commit that @origin describes store the receipt. It then points into the arrival. */
bool arrival_sign(Arrival *arrival, const struct timespec *mtime, Origin *origin, GError **error);

/* Call after that commit. Now and then it deletes the oldest of too many receipts. */
void arrival_committed(const Arrival *arrival, const LogEntry *entry);

/* Stores the receipt of a file that was committed before its mtime was set. */
bool arrival_amend(Arrival *arrival, const struct timespec *mtime, GError **error);

/* Logs that it was skipped, unless the last file of this name was skipped for the same reason. */
bool arrival_log_skip(const Arrival *arrival, const Origin *origin, const char *reason,
                      bool *is_logged, GError **error);

/* Its own, for the @start of the same file when that has grown. */
const Receipt *arrival_receipt(const Arrival *arrival);

/* After it was read: whether rows of it were left out, as committed before. */
bool arrival_has_grown(const Arrival *arrival);
