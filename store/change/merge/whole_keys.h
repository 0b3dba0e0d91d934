/*
 * Under `duplicates = keep`, only their order tells the rows of one key apart, and a row that is
 * taken out moves the others. So those rows merge as a whole: a key that both sides changed, and
 * left different, is a conflict.
 */
#pragma once

#include "store/change/merge/versions.h"

/*
 * Lists the conflicts, and gives the changes that turn the draft's rows into theirs, for the keys
 * at which theirs wins. @view and @lacked are as those changes will be in a Merge.
 */
Source *whole_keys_open_changes(const Draft *draft, const VersionMerge *merge, const Schema *view,
                                const bool *lacked, GError **error);
