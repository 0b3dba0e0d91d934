/* A file without rows is skipped, and then gone. So one that holds anything else is refused. */
#pragma once

#include "store/input/layout/layout.h"

/*
 * Sets ERROR_NO_ROWS if only blank lines and units follow the header, and else refuses. @layout is
 * NULL if no header was found.
 */
void no_rows_explain(const DelimitedText *table, const Layout *layout, GError **error);
