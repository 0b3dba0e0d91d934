/* The report of an insert that would replace stored values. */
#pragma once

#include "store/write/draft.h"
#include "store/write/merge.h"

/* True if @tally has no clash. Otherwise fails, naming the version that wrote each stored value. */
bool clashes_check(const Draft *draft, const Tally *tally, const char *input_name, GError **error);
