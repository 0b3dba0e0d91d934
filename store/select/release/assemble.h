/* Joins excerpts of several versions into one list of segments. */
#pragma once

#include "store/select/release/plan.h"

/*
 * A window that is needed whole, and shares no time with another version's, is listed as it is
 * stored. The rest is drafted into @spill, with only the columns of @view. @last is the schema that
 * @view was selected from, before its types were widened.
 */
GPtrArray *excerpts_assemble(const GArray *excerpts, const Schema *last, const Schema *view,
                             Spill *spill, GError **error);
