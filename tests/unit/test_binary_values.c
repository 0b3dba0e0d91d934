/* Arrays of binary values become the cells that the same values would in a CSV file. */
#include "tests/unit/store_support.h"

#include <math.h>

#include "store/input/binary/values.h"
#include "store/value/number.h"

enum {
    FLOATS = 1000
};

/* The cells joined by |, or why one is refused. */
static char *spelled(ValuesReader read, const Values *values)
{
    g_autoptr(Block) block = block_new(1, values->count + 1);
    ValueFault fault;
    if (!read(values, &block->columns[0], 1, &fault))
        return g_strdup_printf("%zu %s", fault.index, fault.reason);
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < values->count; i++) {
        g_autofree char *cell = cell_dup(vector_get(&block->columns[0], i + 1));
        g_string_append_printf(out, "%s%s", i ? "|" : "", cell);
    }
    return g_string_free(out, false);
}

static void assert_read(ValuesReader read, Values values, const char *expected)
{
    g_autofree char *cells = spelled(read, &values);
    assert_string_equal(cells, expected);
}

#define ARRAY(Type, ...) \
    .data = (Type[]){__VA_ARGS__}, .count = sizeof((Type[]){__VA_ARGS__}) / sizeof(Type)
#define assert_cells(expected, ...) assert_read(values_read, (Values){__VA_ARGS__}, expected)

static void floats_are_spelled_as_in_python(G_GNUC_UNUSED void **state)
{
    assert_cells("12.34|7.0|0.0|-0.0|inf|-inf||0.0001|1e-05|1e+16|1000000000000000.0|5e-324|"
                 "0.30000000000000004|-1.7976931348623157e+308|1e+23|-100.0",
                 {VALUE_FLOAT, .width = 8},
                 ARRAY(double, 12.34, 7, 0, -0.0, INFINITY, -INFINITY, NAN, 1e-4, 1e-5, 1e16, 1e15,
                       5e-324, 0.1 + 0.2, -1.7976931348623157e308, 1e23, -100));
    assert_cells("0.1|0.0001|16777216.0|1e-45|3.4028235e+38", {VALUE_FLOAT, .width = 4},
                 ARRAY(float, 0.1F, 1e-4F, 16777216, 1e-45F, 3.4028235e38F));
    assert_cells("0.1|65500.0|-2.0|6e-08|", {VALUE_FLOAT, .width = 2},
                 ARRAY(uint16_t, 0x2e66, 0x7bff, 0xc000, 1, 0x7e00));
}

static double random_float(GRand *random, int style, bool single)
{
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    double value;
    float narrow;
    memcpy(&value, &bits, sizeof value);
    memcpy(&narrow, &bits, sizeof narrow);
    if (style == 0)
        value = single ? narrow : value;
    else if (style == 1)
        value = ldexp(1, g_rand_int_range(random, single ? -149 : -1074, single ? 128 : 1024));
    else
        value = (double)((int64_t)bits % POWERS_OF_TEN[g_rand_int_range(random, 1, style)]) /
                (double)POWERS_OF_TEN[g_rand_int_range(random, 0, style)];
    return !isfinite(value) ? 1 : single ? (float)value : value;
}

static bool reads_back(const char *text, double value, bool single)
{
    return (single ? strtof(text, NULL) : strtod(text, NULL)) == value;
}

static void assert_shortest(Cell cell, double value, bool single)
{
    g_autofree char *text = cell_dup(cell);
    assert_true(reads_back(text, value, single));
    assert_int_equal(cell_parse(text, strlen(text)).form, cell.form);
    assert_true(cell.form <= FORM_INTEGER + 1 || cell.form == FORM_TEXT || cell.digits % 10);
    int digits = number_measure(cell).significant;
    g_autofree char *shorter = g_strdup_printf("%.*e", MAX(digits - 2, 0), value);
    assert_true(digits <= 1 || !reads_back(shorter, value, single));
    g_autofree char *nearest = g_strdup_printf("%.*e", MAX(digits - 1, 0), value);
    assert_true(!reads_back(nearest, value, single) ||
                number_equal(cell, cell_parse(nearest, strlen(nearest))));
}

static void floats_get_the_fewest_digits_that_read_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    for (int round = 0; round < 76 * effort(); round++) {
        bool single = round % 2;
        double doubles[FLOATS];
        float floats[FLOATS];
        for (size_t i = 0; i < FLOATS; i++)
            floats[i] = (float)(doubles[i] = random_float(random, round / 2 % 19, single));
        Values values = {{VALUE_FLOAT, .width = single ? 4 : 8},
                         .count = FLOATS - round % 4,
                         .data = single ? (void *)floats : doubles};
        g_autoptr(Block) block = block_new(1, FLOATS);
        assert_true(values_read(&values, &block->columns[0], 0, NULL));
        for (size_t i = 0; i < values.count; i++)
            assert_shortest(vector_get(&block->columns[0], i), doubles[i], single);
    }
}

static void integers_and_decimals_keep_every_digit(G_GNUC_UNUSED void **state)
{
    assert_cells("-128|127", {VALUE_SIGNED, .width = 1}, ARRAY(int8_t, -128, 127));
    assert_cells("4294967295", {VALUE_UNSIGNED, .width = 4}, ARRAY(uint32_t, UINT32_MAX));
    assert_cells("18446744073709551615|1", {VALUE_UNSIGNED, .width = 8},
                 ARRAY(uint64_t, UINT64_MAX, 1));
    assert_cells("-9223372036854775808|0", {VALUE_SIGNED, .width = 8},
                 ARRAY(int64_t, INT64_MIN, 0));
    assert_cells("1.50|-0.05|0.00", {VALUE_DECIMAL, .width = 4, .scale = 2},
                 ARRAY(int, 150, -5, 0));
    assert_cells("1200|0", {VALUE_DECIMAL, .width = 4, .scale = -2}, ARRAY(int, 12, 0));
    assert_cells("-0.0000000000000000000000000000000007|0.1267650600228229401496703205376000",
                 {VALUE_DECIMAL, .width = 16, .scale = 34},
                 ARRAY(__int128_t, -7, (__int128_t)1000 << 100));
    assert_cells("-25.6", {VALUE_DECIMAL, .width = 3, .scale = 1, .big_endian = true},
                 .data = "\xff\xff\0", .count = 1);
}

static void nulls_are_empty_whatever_they_hold(G_GNUC_UNUSED void **state)
{
    const uint8_t validity[] = {0xbf, 0x02};
    assert_cells("|7||9", {VALUE_SIGNED, .width = 2}, .first = 6, .count = 4, .validity = validity,
                 .data = (int16_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
    assert_cells("|true||false", {.kind = VALUE_BOOLEAN}, .first = 6, .count = 4,
                 .validity = validity, .data = "\xc0\x01");
}

static void times_are_spelled_or_counted(G_GNUC_UNUSED void **state)
{
    Values millis = {{VALUE_TIMESTAMP, .width = 8, .scale = 3}, ARRAY(int64_t, -1, 86400000)};
    assert_read(values_read, millis, "1969-12-31 23:59:59.999|1970-01-02 00:00:00");
    assert_read(values_read_ticks, millis, "-1000|86400000000");
    assert_read(values_read_ticks,
                (Values){{VALUE_TIMESTAMP, .width = 8}, ARRAY(int64_t, 0, INT64_MIN)},
                "1 is outside the years 1 to 9999");
    assert_cells("1969-12-31|2024-03-01", {VALUE_DATE, .width = 4}, ARRAY(int, -1, 19783));
    assert_cells("13:00:00|00:00:00.001", {VALUE_CLOCK, .width = 4, .scale = 3},
                 ARRAY(int, 46800000, 1));
    assert_cells("90|-0.5|9223372036.854775807", {VALUE_DURATION, .width = 8, .scale = 9},
                 ARRAY(int64_t, 90000000000, -500000000, INT64_MAX));
}

static void text_is_checked_and_bytes_are_spelled(G_GNUC_UNUSED void **state)
{
    Values values = {{.kind = VALUE_TEXT},
                     .count = 3,
                     .data = "007\xc3\xa9",
                     .data_bytes = 5,
                     .offsets = (int32_t[]){0, 3, 3, 5},
                     .offset_width = 4};
    assert_read(values_read, values, "007||\xc3\xa9");
    values.offsets = (int32_t[]){0, 3, 4, 5};
    assert_read(values_read, values, "1 is not valid UTF-8");
    values.type.kind = VALUE_BINARY;
    assert_read(values_read, values, "007|\\xc3|\\xa9");
    values.offsets = (int32_t[]){0, 3, 4, 6};
    assert_read(values_read, values, "2 is damaged");
    assert_cells("30313233-3435-3637-3839-616263646566", {VALUE_UUID, .width = 16},
                 .data = "0123456789abcdef", .count = 1);
}

static bool look_up_letters(const Values *indexes, Vector *vector, size_t at, ValueFault *fault)
{
    g_autoptr(Block) letters = block_new(1, 2);
    vector_set(&letters->columns[0], 0, cell_of_text("a", 1));
    vector_set(&letters->columns[0], 1, cell_of_text("b", 1));
    vector_add_text(vector, "earlier", 7);
    return values_look_up(indexes, &letters->columns[0], 2, vector, at, fault);
}

static void indexes_pick_from_a_dictionary(G_GNUC_UNUSED void **state)
{
    Values indexes = {{VALUE_SIGNED, .width = 1}, ARRAY(int8_t, 1, -1, 0)};
    assert_read(look_up_letters, indexes, "1 is not in its dictionary");
    indexes.validity = (uint8_t[]){5};
    assert_read(look_up_letters, indexes, "b||a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_are_spelled_as_in_python),
        cmocka_unit_test(floats_get_the_fewest_digits_that_read_back),
        cmocka_unit_test(integers_and_decimals_keep_every_digit),
        cmocka_unit_test(nulls_are_empty_whatever_they_hold),
        cmocka_unit_test(times_are_spelled_or_counted),
        cmocka_unit_test(text_is_checked_and_bytes_are_spelled),
        cmocka_unit_test(indexes_pick_from_a_dictionary),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
