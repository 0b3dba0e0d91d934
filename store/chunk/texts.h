/* The codec for the @count cells of a vector that are in text form. */
#pragma once

#include "store/base/wire.h"
#include "store/table/block.h"

void texts_encode(GByteArray *out, const Vector *vector, size_t rows, size_t count);

/*
 * @vector has its forms, and no text yet. With @allows_placeholders, a great deal of text is not
 * decompressed. Each cell then gets a placeholder that takes as many bytes in data.csv.
 */
bool texts_decode(Wire *wire, Vector *vector, size_t rows, size_t count, bool allows_placeholders);

/* No UTF-8 has this byte. */
enum {
    PLACEHOLDER_BYTE = 0xff
};

static inline bool cell_is_placeholder(Cell cell)
{
    return cell.form == FORM_TEXT && (uint8_t)cell.text[0] == PLACEHOLDER_BYTE;
}
