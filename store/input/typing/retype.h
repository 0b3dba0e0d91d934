/*
 * A file that replaces everything decides the types anew. But a text column may hold nothing but
 * digits and NA, and its own output would then make it a number column, and lose the NA.
 * Likewise a stored ="007" or " east" must come back as that, and not as another key.
 */
#pragma once

#include "store/input/typing/rules.h"

/* Sets such columns of @layout to text or literal, as far as @evidence shows them. */
void retype_spare_own_text(Layout *layout, const ReadContext *context, const Missing *missing,
                           const Evidence *evidence);
