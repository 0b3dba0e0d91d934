/* The codec for the @count cells of a vector that are in text form. */
#pragma once

#include "store/base/wire.h"
#include "store/table/block.h"

void texts_encode(GByteArray *out, const Vector *vector, size_t rows, size_t count);

/*
 * @vector has its forms, and no text yet. With @may_stand_in, a great deal of text is not
 * decompressed. Each cell then gets a placeholder that takes as many bytes in data.csv.
 */
bool texts_decode(Wire *wire, Vector *vector, size_t rows, size_t count, bool may_stand_in);

/* No UTF-8 has this byte. */
enum {
    STAND_IN_BYTE = 0xff
};

static inline bool cell_is_placeholder(Cell cell)
{
    return cell.form == FORM_TEXT && (uint8_t)cell.text[0] == STAND_IN_BYTE;
}
