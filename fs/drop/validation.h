/*
 * Finds out what a dropped file would do to its dataset, and keeps that until the file changes.
 * Only the last two functions store anything. All need the file's lock.
 */
#pragma once

#include "fs/drop/drop.h"

/* Fails as @refusal did, unless that is NULL. */
bool refusal_repeat(const GError *refusal, GError **error);

/* Fails on what is certain from the file's start, although more may be written. */
bool validation_check_start(Drop *drop, GError **error);

/* A loop in a shell closes the file once for each line, and must not take quadratic time. */
bool validation_is_affordable(const Drop *drop);

/* A second run repeats the outcome. Fails as ERROR_NO_ROWS if the file has no new rows. */
bool validation_run(Drop *drop, GError **error);

/* After a run: whether the file only repeats the last one of its name. */
Repeat validation_repeats(Drop *drop);

/* Forgets a success that rests on a receipt which has changed since. */
void validation_refresh(Drop *drop);
void validation_clear(Drop *drop);

/* Commits what a run has accepted. */
bool validation_publish(Drop *drop, Origin origin, GError **error);

/* Remembers an mtime that was set after the commit. */
void validation_amend_receipt(Drop *drop, const struct timespec *mtime);
