/* A feed's folder may name its series or columns as its files do: by aliases. */
#pragma once

#include "store/select/select.h"

/* @scope under the columns' own names. It borrows all else from @scope. */
Selection *scope_resolve_aliases(const Selection *scope, const Schema *known,
                                 const Settings *settings);
void resolved_scope_free(Selection *resolved);
