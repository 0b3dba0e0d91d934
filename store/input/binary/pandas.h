/* What pandas notes of a frame when it saves one as Parquet or Arrow. */
#pragma once

#include "store/input/binary/frame.h"

/*
 * Puts the index first, as in the frame's CSV, and adds the zones and categories that @note names.
 * Labels of rows that pandas made up are left out. A note that is not understood changes nothing.
 */
bool pandas_note_apply(Frame *frame, Text note, GError **error);

/* Their integers count months or days, and would pass for values. */
bool pandas_refuse_periods(const char *column, GError **error);
