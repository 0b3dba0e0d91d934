/* What check_second_title() remembers of a dataset's title lines. */
#pragma once

#include "store/change/draft/draft.h"

/* Gives the @clone of version @number of @model the sources that the rows of that version had. */
bool titles_inherit(Draft *clone, const Dataset *model, int64_t number, GError **error);
