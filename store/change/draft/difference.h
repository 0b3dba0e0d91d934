/* A draft, read as if it were published, and how it differs from its parent. */
#pragma once

#include "store/change/draft/draft.h"
#include "store/select/diff.h"

/* The parent, which may be NULL, and the draft, which has a schema. Its spill must outlive them. */
bool draft_sides_open(const Draft *draft, DiffSides *sides, GError **error);

/* Sets the draft's counts from its rows, and widens its touched times to hold them. */
bool draft_count_changes(Draft *draft, GError **error);
