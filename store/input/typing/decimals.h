/* Reads plain decimals, the commonest cells by far, eight bytes at a time. */
#pragma once

#include "store/input/split/fields.h"

enum {
    RUN_ROWS = 256
};

/*
 * Reads @field of at most RUN_ROWS rows, where it has at most 19 digits besides a leading zero and
 * any mark comes within the first eight. Every other cell becomes FORM_EMPTY, and false says that
 * there was one.
 */
bool decimals_read(const Fields *fields, const Row *rows, size_t count, size_t field, char mark,
                   int64_t *values, uint8_t *forms);
