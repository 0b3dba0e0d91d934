/* Reads delimited text, or typed rows, as blocks of typed columns, on every core. */
#pragma once

#include "store/input/reader/typed.h"

/* Takes what @table holds, and leaves it zeroed. */
Source *reader_open(DelimitedText *table, const ReadContext *context, GError **error);

/* The same for @typed, whose names and first rows @table holds. */
Source *reader_open_typed(DelimitedText *table, const TypedInput *typed, const ReadContext *context,
                          GError **error);
