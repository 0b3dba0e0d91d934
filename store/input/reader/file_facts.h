/* Finds what delimited text shows besides its rows: its titles, and how it ends. */
#pragma once

#include "store/input/layout/layout.h"

/* @ends_with_row is false if the last line is a remark, a total or the like. */
bool file_facts_read(FileFacts *facts, const DelimitedText *table, const Layout *layout,
                     bool ends_with_row, GError **error);
