/*
 * A file that replaces everything decides the types anew. But a text column may hold nothing but
 * digits and NA, and its own output would then make it a number column, and lose the NA.
 */
#pragma once

#include "store/input/typing/rules.h"

/* Sets such columns of @layout to text, as far as @evidence shows them. */
void retype_spare_own_text(Layout *layout, const ReadContext *context, const Missing *missing,
                           const Evidence *evidence);
