/* The report of an insert that would replace stored values. */
#pragma once

#include "store/change/draft/draft.h"
#include "store/change/draft/patch.h"

/* True if @stats has no clash. Otherwise fails, naming the version that wrote each stored value. */
bool clashes_check(const Draft *draft, const PatchStats *stats, const char *input_name,
                   GError **error);
