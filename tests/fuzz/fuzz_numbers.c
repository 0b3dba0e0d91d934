/* Any text keeps its spelling as a cell, and whatever is read as a number is a valid one. */
#include "store/input/syntax/amount.h"
#include "store/input/syntax/numeral.h"
#include "store/value/number.h"
#include "tests/fuzz/support.h"

static void number_try(Cell number)
{
    g_assert(number_is_valid(number) && number_equal(number, number));
    int64_t integer;
    __int128_t scaled;
    number_to_double(number);
    number_to_integer(number, &integer);
    number_to_scaled(number, 38, 9, &scaled);
    number_measure(number);

    char plain[100];
    const char *end = number_print_plain(plain, sizeof plain, number);
    g_assert(!end || number_respells(number, cell_parse(plain, end - plain)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Cell cell = cell_parse((const char *)bytes, size);
    char printed[CELL_PRINT_MAX];
    Text spelled = cell_text(cell, printed);
    g_assert(spelled.length == size && (!size || memcmp(spelled.bytes, bytes, size) == 0));
    if (number_is_valid(cell))
        number_try(cell);

    Text text = numeral_trim((Text){(const char *)bytes, size});
    if (!text.length)
        return 0;
    numeral_classify(text);
    Amount amount;
    bool is_amount =
        g_utf8_validate_len(text.bytes, text.length, NULL) && amount_parse(text, &amount);
    for (const char *mark = ".,"; *mark; mark++) {
        char buffer[NUMERAL_BYTES_MAX];
        if (numeral_read(text, *mark, buffer, &cell))
            number_try(cell);
        if (is_amount && amount_read(&amount, *mark, true, buffer, &cell))
            number_try(cell);
    }
    return 0;
}
