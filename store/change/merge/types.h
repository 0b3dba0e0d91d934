/* The types of merged columns: wide enough for both sides' rows first, and narrowed afterwards. */
#pragma once

#include "store/change/merge/trio.h"

/* Gives @column, which is ours so far, a type that holds the cells that may come from theirs. */
void merge_widen_type(const VersionMerge *merge, Trio trio, Column *column);

/* Once the rows are merged: gives each column the type that it should have, if its cells fit. */
bool merge_narrow_types(Draft *draft, const VersionMerge *merge, GError **error);
