/*
 * The commonest cell by far is a plain decimal of at most eight bytes after its sign. Such cells
 * are read as one word each, several at a time, with no branch.
 */
#pragma once

#include "store/input/fields.h"

enum {
    RUN_ROWS = 256
};

/*
 * Reads @field of at most RUN_ROWS rows, whose decimal mark is @mark. Every other cell becomes
 * FORM_EMPTY, and false says that there was one.
 */
bool short_decimals_read(const Fields *fields, const Row *rows, size_t count, size_t field,
                         char mark, int64_t *values, uint8_t *forms);
