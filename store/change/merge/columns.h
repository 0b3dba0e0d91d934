/*
 * The three-way merge of two versions' columns, which are paired by identity. It comes before that
 * of their rows.
 */
#pragma once

#include "store/change/merge/versions.h"

/*
 * Adds, drops and renames columns in @draft, which began from ours, and gives them types that hold
 * the cells of both sides. Leaves the draft as it is if that is blocked.
 */
bool merge_columns(Draft *draft, VersionMerge *merge, Spill *spill, GError **error);
