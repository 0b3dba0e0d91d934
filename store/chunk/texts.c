#include "store/chunk/texts.h"

#include "store/chunk/integers.h"
#include "store/chunk/packed.h"

enum {
    TEXT_BYTES_MAX = 64 << 20, /* far above what a chunk holds; bounds what damage can ask for */
    BULKY_BYTES = 32 << 10,
    BULKY_COUNT = 64,
};

/* Such texts are slow to decompress, so what quoting adds to each is stored too. */
static bool texts_are_bulky(size_t count, size_t total)
{
    return count >= BULKY_COUNT && total >= BULKY_BYTES;
}

static void quoting_encode(GByteArray *out, const char *joined, const int64_t *lengths,
                           size_t count)
{
    g_autofree int64_t *quoting = g_new(int64_t, count);
    for (size_t i = 0; i < count; joined += lengths[i++])
        quoting[i] = (int64_t)cell_csv_bytes(cell_of_text(joined, lengths[i])) - lengths[i];
    integers_encode(out, quoting, count, NULL);
}

void texts_encode(GByteArray *out, const Vector *vector, size_t rows, size_t count)
{
    g_autofree int64_t *lengths = g_new0(int64_t, count);
    size_t total = 0;
    bool in_place = true;
    for (size_t row = 0, i = 0; row < rows; row++) {
        if (vector->forms[row] != FORM_TEXT)
            continue;
        in_place &= (size_t)(vector->values[row] >> 32) == total;
        total += lengths[i++] = (uint32_t)vector->values[row];
    }
    integers_encode(out, lengths, count, NULL);

    g_autofree char *copied = in_place ? NULL : g_malloc(total);
    for (size_t row = 0, at = 0; copied && row < rows; row++) {
        Cell cell = vector_get(vector, row);
        if (cell.form == FORM_TEXT)
            memcpy(copied + at, cell.text, cell.length);
        at += cell.length;
    }
    const char *joined = in_place ? vector->text : copied;
    if (texts_are_bulky(count, total))
        quoting_encode(out, joined, lengths, count);
    packed_encode(out, joined, total, PACKING_TEXT);
}

/* All of them start at the first byte of the vector's text. */
static bool placeholders_make(Vector *vector, size_t rows, const int64_t *quoting)
{
    size_t longest = 0;
    for (size_t row = 0; row < rows; row++) {
        if (vector->forms[row] != FORM_TEXT)
            continue;
        uint64_t length = (uint32_t)vector->values[row], added = *quoting++;
        if (added > length + 2)
            return false;
        vector->values[row] = (int64_t)(length + added);
        longest = MAX(longest, length + added);
    }
    memset(vector_grow_text(vector, longest), PLACEHOLDER_BYTE, longest);
    vector->text_bytes = longest;
    return true;
}

bool texts_decode(Wire *wire, Vector *vector, size_t rows, size_t count, bool allows_placeholders)
{
    g_autofree int64_t *numbers = g_new(int64_t, count);
    if (!integers_decode(wire, numbers, wanted_all(count, NULL)))
        return false;

    int64_t total = 0;
    for (size_t row = 0, i = 0; row < rows && i < count; row++) {
        if (vector->forms[row] != FORM_TEXT)
            continue;
        int64_t length = numbers[i++];
        if (length <= 0 || length > TEXT_BYTES_MAX - total)
            return wire_fail(wire);
        vector->values[row] = total << 32 | length;
        total += length;
    }
    if (texts_are_bulky(count, total)) {
        if (!integers_decode(wire, numbers, wanted_all(count, NULL)))
            return false;
        if (allows_placeholders)
            return placeholders_make(vector, rows, numbers) || wire_fail(wire);
    }
    char *text = vector_grow_text(vector, total);
    vector->text_bytes = total;
    return packed_decode(wire, text, total);
}
