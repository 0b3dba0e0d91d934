/* A number column is a double, unless that would change a whole number. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#undef fail /* store/base/error.h has its own */

#include "store/table/profile.h"
#include "store/value/number.h"

static Cell cell_of(const char *text)
{
    return cell_parse(text, strlen(text));
}

/* Scans a column of the comma-separated @values, each in a block of its own or all in one. */
static ValueProfile scan(const char *values, ColumnType type, bool apart)
{
    g_auto(GStrv) texts = g_strsplit(values, ",", -1);
    g_autoptr(Schema) schema = schema_new(NULL, (TimeFormat){0});
    schema_add(schema, &(Column){.name = "x", .type = type});
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
    for (size_t i = 0; texts[i]; i++) {
        if (apart || !i)
            g_ptr_array_add(blocks, block_new(1, g_strv_length(texts)));
        Block *block = blocks->pdata[blocks->len - 1];
        vector_set(&block->columns[0], block->rows++, cell_of(texts[i]));
    }
    g_autoptr(Source) source = source_of_blocks(schema, (Block **)blocks->pdata, blocks->len);
    g_autofree ValueProfile *profiles = profile_scan(source, NULL);
    return profiles[0];
}

static void all_values_decide_the_kind(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *values;
        ValueKind kind;
        int digits, decimals;
    } CASES[] = {
        {",,", KIND_DOUBLE, 0, 0},
        {"0,,-120,+7,007", KIND_DOUBLE, 3, 0},
        {"9223372036854775807,-9223372036854775808", KIND_DECIMAL, 19, 0},
        {"1,9223372036854775809", KIND_DECIMAL, 19, 0},
        {"1,7.0", KIND_DOUBLE, 1, 1},
        {"-123.4,0.050", KIND_DOUBLE, 3, 3},
        {"1.5e3,2.50E-2", KIND_DOUBLE, 4, 4},
        {"1,-inf", KIND_DOUBLE, 1, 0},
        {"0.5,9007199254740994,100000000000000000000", KIND_DOUBLE, 21, 1},
        {"0.5,9007199254740994,9007199254740993", KIND_DECIMAL, 16, 1},
        {"inf,9007199254740993", KIND_TEXT, 16, 0},
        {"1234567890123456789012345678901234567890", KIND_TEXT, 40, 0},
        {"1e400", KIND_TEXT, 401, 0},
        {"1e-400", KIND_TEXT, 0, 400},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        ValueProfile profile = scan(CASES[i / 2].values, TYPE_NUMBER, i % 2);
        assert_int_equal(profile_kind(&profile, TYPE_NUMBER), CASES[i / 2].kind);
        assert_int_equal(profile.digits, CASES[i / 2].digits);
        assert_int_equal(profile.decimals, CASES[i / 2].decimals);
    }
}

static void text_is_measured_in_bytes(G_GNUC_UNUSED void **state)
{
    assert_int_equal(scan("a,,größe", TYPE_TEXT, true).text_bytes, 7);
    assert_int_equal(scan("a,-12.50", TYPE_TEXT, false).text_bytes, 6);
    assert_false(scan(",", TYPE_TEXT, false).filled);
}

static void scaling_never_rounds(G_GNUC_UNUSED void **state)
{
    __int128_t scaled = 0;
    assert_true(number_to_scaled(cell_of("-1.50"), 2, 1, &scaled) && scaled == -15);
    assert_true(number_to_scaled(cell_of("12e2"), 6, 2, &scaled) && scaled == 120000);
    assert_true(number_to_scaled(cell_of("0.000"), 1, 0, &scaled) && scaled == 0);
    assert_false(number_to_scaled(cell_of("1.55"), 10, 1, &scaled));
    assert_false(number_to_scaled(cell_of("0.001"), 10, 1, &scaled));
    assert_false(number_to_scaled(cell_of("100"), 3, 1, &scaled));
    assert_false(number_to_scaled(cell_of("inf"), 38, 0, &scaled));
}

static void long_decimals_give_the_nearest_double(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        int64_t digits = (int64_t)(bits % POWERS_OF_TEN[DIGITS_MAX]) >> (i % 7 ? i % 8 : i % 60);
        Cell cell = {.digits = i % 3 ? digits : -digits,
                     .form = FORM_INTEGER + g_rand_int_range(random, 0, DECIMALS_MAX + 1)};
        g_autofree char *text = cell_dup(cell);
        assert_true(number_to_double(cell) == g_ascii_strtod(text, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_values_decide_the_kind),
        cmocka_unit_test(text_is_measured_in_bytes),
        cmocka_unit_test(scaling_never_rounds),
        cmocka_unit_test(long_decimals_give_the_nearest_double),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
