/* Any cell survives a chunk, and a damaged chunk never takes the decoder out of bounds. */
#include "tests/unit/store_support.h"

#include "store/base/divisor.h"
#include "store/chunk/chunk.h"
#include "store/table/cell_print.h"
#include "store/table/key.h"

enum {
    COLUMNS = 6,
    STYLES = 13
};

static int64_t random_bits(GRand *random, int bits)
{
    uint64_t all = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    return (int64_t)all >> (64 - bits);
}

static void decimal_spell(GString *text, int64_t digits, unsigned decimals, bool trimmed)
{
    char buffer[CELL_PRINT_MAX];
    g_string_append_len(text, buffer, decimal_print(buffer, digits, decimals) - buffer);
    while (trimmed && decimals-- > 1 && text->str[text->len - 1] == '0')
        g_string_truncate(text, text->len - 1);
}

/* Each style leads the encoder down another path. */
static void cell_spell(GString *text, GRand *random, int style, size_t row, int64_t *walk)
{
    *walk += random_bits(random, 5);
    g_string_truncate(text, 0);
    switch (style) {
    case 0:
    case 1:
        decimal_spell(text, *walk, 3, style);
        break;
    case 2:
        decimal_spell(text, *walk + (int64_t)(row % 7) * 1000000, 0, false);
        break;
    case 3:
        decimal_spell(text, random_bits(random, g_rand_int_range(random, 1, 65)),
                      g_rand_int_range(random, 0, DECIMALS_MAX + 1), false);
        break;
    case 4:
        decimal_spell(text, random_bits(random, 12), g_rand_int_range(random, 0, 4), false);
        break;
    case 5:
        g_string_printf(text, "%.17g", (double)(float)((double)(*walk % 50) / 7));
        break;
    case 6:
        g_string_printf(text, "s%zu", row % 7);
        break;
    case 7:
        for (int length = g_rand_int_range(random, 0, 40); length--;)
            g_string_append_c(text, (char)g_rand_int(random));
        break;
    case 8:
        decimal_spell(text, random_bits(random, row % 23 ? 3 + (int)(*walk >> 10 & 15) : 60), 1,
                      false);
        break;
    case 9:
        decimal_spell(text, g_rand_int_range(random, 0, 3) ? 0 : random_bits(random, 11), 0, false);
        break;
    case 10:
        decimal_spell(text, (int64_t)(row % 50 * (row % 50) * 37 % 1000), 0, false);
        break;
    case 11:
        decimal_spell(text, random_bits(random, 12) * (row % 300 < 299 ? 3600 : 40), 1, false);
        break;
    default:
        break;
    }
}

static Block *block_invent(GRand *random, size_t rows)
{
    Block *block = block_new(COLUMNS, rows);
    block->rows = rows;
    int time_bits = g_rand_int_range(random, 1, 65);
    bool flagged = g_rand_boolean(random);
    for (size_t row = 0; row < rows; row++) {
        block->times[row] = time_bits < 20
                                ? (int64_t)row * 60000000 + random_bits(random, time_bits) * 1000
                                : random_bits(random, time_bits);
        block_with_ordinals(block)[row] = flagged ? (int64_t)row % 3 : 0;
        block_with_marks(block)[row] = flagged && row % 5 == 1;
    }

    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t column = 0; column < COLUMNS; column++) {
        int style = column || g_rand_boolean(random) ? g_rand_int_range(random, 0, STYLES) : 6;
        int odd_in = 1 << g_rand_int_range(random, 1, 20);
        int64_t walk = random_bits(random, 20);
        for (size_t row = 0; row < rows; row++) {
            bool odd = g_rand_int_range(random, 0, odd_in) == 0;
            cell_spell(text, random, odd ? g_rand_int_range(random, 0, STYLES) : style, row, &walk);
            vector_set(&block->columns[column], row, cell_parse(text->str, text->len));
        }
    }
    return block;
}

static Schema *schema_invent(bool keyed)
{
    Schema *schema = schema_new("time", (TimeFormat){0});
    for (uint32_t i = 0; i < COLUMNS; i++)
        schema_add(schema, &(Column){.name = "x", .id = 200 - 7 * i});
    schema->key_count = keyed;
    return schema;
}

static void assert_same_cells(const Vector *a, const Vector *b, size_t rows)
{
    assert_memory_equal(a->forms, b->forms, rows);
    for (size_t row = 0; row < rows; row++)
        assert_true(vector_cells_equal(a, row, b, row));
}

static void any_cell_survives(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    for (int round = 0; round < 600; round++) {
        size_t rows = g_rand_int_range(random, 1, 2 << round % 13);
        g_autoptr(Schema) schema = schema_invent(round % 2);
        g_autoptr(Block) block = block_invent(random, rows);
        g_autoptr(GBytes) chunk = chunk_encode(schema, block);
        g_autoptr(Block) back = chunk_decode(chunk, schema, NULL, NULL);

        assert_non_null(back);
        assert_int_equal(back->rows, rows);
        assert_memory_equal(back->times, block->times, rows * sizeof(int64_t));
        int64_t bytes = 0;
        for (size_t row = 0; row < rows; row++) {
            assert_int_equal(block_ordinal(back, row), block_ordinal(block, row));
            assert_int_equal(block_mark(back, row), block_mark(block, row));
            for (size_t i = 0; i < COLUMNS; i++)
                bytes += (int64_t)cell_csv_bytes(vector_get(&block->columns[i], row));
        }
        for (size_t i = 0; i < COLUMNS; i++)
            assert_same_cells(&back->columns[i], &block->columns[i], rows);
        assert_int_equal(block_cell_bytes(back, 0, rows), bytes);
    }
}

static void a_divisor_agrees_with_division(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 100000; i++) {
        int64_t number = random_bits(random, 2 + i % 63) & INT64_MAX >> i % 61;
        number = i % 5 ? MAX(number, 2) : INT64_C(2) << i % 62;
        int64_t any = random_bits(random, g_rand_int_range(random, 1, 65));
        const int64_t values[] = {any, any / number * number, INT64_MIN, INT64_MAX,
                                  INT64_MIN / number * number};
        for (size_t each = 0; each < G_N_ELEMENTS(values); each++) {
            int64_t value = values[each];
            assert_int_equal(divisor_divides(divisor_of(number), value), value % number == 0);
            if (value % number == 0)
                assert_int_equal(divisor_quotient(divisor_of(number), value), value / number);
        }
    }
}

static void columns_are_found_by_id(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    g_autoptr(Schema) schema = schema_invent(true);
    g_autoptr(Block) block = block_invent(random, 500);
    g_autoptr(GBytes) chunk = chunk_encode(schema, block);

    g_autoptr(Schema) view = schema_new("time", (TimeFormat){0});
    schema_add(view, &(Column){.name = "absent", .id = 1});
    schema_add(view, &schema->columns[4]);
    g_autoptr(Block) back = chunk_decode(chunk, view, NULL, NULL);
    for (size_t row = 0; row < back->rows; row++)
        assert_int_equal(back->columns[0].forms[row], FORM_EMPTY);
    assert_same_cells(&back->columns[1], &block->columns[4], block->rows);
}

static void assert_filter_keeps(const Schema *schema, const Block *block, const RowFilter *filter,
                                const Pick *picks, size_t rows)
{
    g_autoptr(Block) expected = block_gather(&block, 1, picks, rows);
    g_autoptr(GBytes) chunk = chunk_encode(schema, block);
    g_autoptr(Block) back = chunk_decode(chunk, schema, filter, NULL);

    assert_int_equal(back->rows, rows);
    for (size_t row = 0; row < rows; row++) {
        assert_int_equal(row_compare(schema, back, row, expected, row), 0);
        assert_int_equal(block_mark(back, row), block_mark(expected, row));
    }
    for (size_t i = 0; i < COLUMNS; i++)
        assert_same_cells(&back->columns[i], &expected->columns[i], rows);
}

/* From no row to all of them, since few rows are found in another way than many. */
static void a_filter_keeps_the_rows_of_its_times(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    for (int round = 0; round < 300; round++) {
        g_autoptr(Schema) schema = schema_invent(round % 2);
        g_autoptr(Block) block = block_invent(random, g_rand_int_range(random, 1, 1500));
        g_autofree Pick *picks = g_new(Pick, block->rows);
        g_autofree Interval *times = g_new(Interval, block->rows + 1);
        size_t rows = 0, count = 0;
        times[count++] = (Interval){-5, -1};
        for (size_t row = 0; row < block->rows; row++) {
            int64_t time = block->times[row] = (int64_t)row / 3;
            if (row % 3 == 0 && !g_rand_int_range(random, 0, 1 << round % 11))
                times[count++] = interval_at(time);
            if (interval_holds(times[count - 1], time))
                picks[rows++] = (Pick){0, row};
        }
        assert_filter_keeps(schema, block, &(RowFilter){times, count, .keys = NULL}, picks, rows);
    }
}

static void a_filter_keeps_every_row_of_its_keys(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    g_autoptr(Schema) schema = schema_invent(true);
    for (int round = 0; round < 200; round++) {
        g_autoptr(Block) block = block_invent(random, (size_t)2 * g_rand_int_range(random, 1, 700));
        g_autofree Pick *picks = g_new(Pick, block->rows), *named = g_new(Pick, block->rows);
        size_t rows = 0;
        for (size_t row = 0; row < block->rows; row++) {
            const char key = (char)('a' + row / 2 % 20);
            block->times[row] = (int64_t)row / 40;
            vector_set(&block->columns[0], row, cell_of_text(&key, 1));
            if (row % 2 == 0 && !g_rand_int_range(random, 0, 1 << round % 10)) {
                named[rows / 2] = picks[rows] = (Pick){0, row};
                picks[rows + 1] = (Pick){0, row + 1};
                rows += 2;
            }
        }
        g_autoptr(Block) keys = block_gather((const Block *[]){block}, 1, named, rows / 2);
        assert_filter_keeps(schema, block, &(RowFilter){&INTERVAL_ALL, 1, .keys = keys}, picks,
                            rows);
    }
}

static void damage_decodes_safely(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = random_new();
    g_autoptr(Schema) schema = schema_invent(true);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(Block) block = block_invent(random, 1 + round % 200);
        g_autoptr(GBytes) chunk = chunk_encode(schema, block);
        size_t size = g_bytes_get_size(chunk);
        uint8_t *bytes = g_memdup2(g_bytes_get_data(chunk, NULL), size);
        bytes[g_rand_int_range(random, 0, (int)size)] ^= g_rand_int_range(random, 1, 256);
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);

        g_autoptr(GError) error = NULL;
        RowFilter first_row = {&(Interval){block->times[0], block->times[0] + 1}, 1, .keys = block};
        g_autoptr(Block) back =
            chunk_decode(damaged, schema, round % 2 ? &first_row : NULL, &error);
        assert_true(back ? block_cell_bytes(back, 0, back->rows) >= 0
                         : error_is(error, ERROR_DAMAGED));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_cell_survives),
        cmocka_unit_test(a_divisor_agrees_with_division),
        cmocka_unit_test(columns_are_found_by_id),
        cmocka_unit_test(a_filter_keeps_the_rows_of_its_times),
        cmocka_unit_test(a_filter_keeps_every_row_of_its_keys),
        cmocka_unit_test(damage_decodes_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
