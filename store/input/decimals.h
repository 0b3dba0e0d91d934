/* Reads plain decimals, the commonest cells by far, eight bytes at a time. */
#pragma once

#include "store/input/fields.h"

enum {
    RUN_ROWS = 256
};

/*
 * Reads @field of at most RUN_ROWS rows, where it has at most eight bytes after its sign. Every
 * other cell becomes FORM_EMPTY, and false says that there was one.
 */
bool decimals_read_short(const Fields *fields, const Row *rows, size_t count, size_t field,
                         char mark, int64_t *values, uint8_t *forms);

/* False for all else, and for a few rare ones. A window past @text must be readable. */
bool decimal_read_long(Text text, char mark, Cell *number);
