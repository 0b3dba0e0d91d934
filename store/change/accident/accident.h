/* Refuses a change that is legal, but far more likely to be a mistake, until it is confirmed. */
#pragma once

#include "store/change/accident/inspection.h"

/*
 * Runs every check that the settings leave on, and fails as ERROR_ACCIDENT with all that they find,
 * unless all of it is confirmed: by @force, or by being told of, word for word, in the refusal
 * @confirmed (which may be NULL). What was confirmed goes into the draft's notes.
 * An intake without inputs is judged by the keys in its batch alone.
 */
bool accidents_check(Inspection *inspection, bool force, const char *confirmed, GError **error);

/* Whether @refusal, which may be NULL, has the words of @finding. */
bool finding_is_told(const char *finding, const char *refusal);
