/* A column's type is the one that is listed, else the stored one, else the one that it came as. */
#pragma once

#include "store/input/layout/layout.h"

/* Sets `type` and `target` from those, and from its name and `key`. @stored may be NULL. */
void column_choose_type(LayoutColumn *column, const ReadContext *context, const FieldHint *hint,
                        const Column *stored);
