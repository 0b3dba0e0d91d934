/* Reads delimited text as blocks of typed columns, on every core. */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/table/source.h"

/* Takes what @table holds, and leaves it zeroed. */
Source *reader_open(DelimitedText *table, const ReadContext *context, GError **error);
