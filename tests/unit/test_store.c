/* The store's own promises: layers, sorting in little memory, rival writers and its format. */
#include "tests/unit/store_support.h"

#include "store/base/budget.h"
#include "store/change/restore.h"
#include "store/db/query.h"
#include "store/select/snapshot.h"
#include "store/upkeep/remove.h"

static const Change UPDATE = {.mode = MODE_UPDATE};

/* A row for each minute that has a value in @values. A multiple of ten stands for an empty cell. */
static char *model_print(const int *values, int count)
{
    GString *csv = g_string_new("time,value\n");
    for (int minute = 0; minute < count; minute++)
        if (values[minute])
            minute_print(csv, minute, values[minute]);
    return g_string_free(csv, false);
}

static int64_t store_count(Fixture *fixture, const char *sql)
{
    int64_t count;
    assert_true(query_value(fixture->store, sql, NULL, &count, NULL));
    return count;
}

static void random_patches_match_a_model(void **state)
{
    enum {
        MINUTES = 40000,
        COMMITS = 150
    };
    Fixture *fixture = *state;
    g_autoptr(GRand) random = random_new();
    g_autofree int *values = g_new0(int, MINUTES);
    g_autoptr(GPtrArray) checksums = g_ptr_array_new_with_free_func(g_free);
    size_t most_layers = 0, most_segments = 0;

    for (int commit = 0; commit < COMMITS; commit++) {
        int rows = g_rand_int_range(random, 1, commit % 25 ? 2 << commit % 9 : 20000);
        int step = g_rand_int_range(random, 1, MIN(MINUTES / rows, 2 << commit % 11) + 1);
        int first = g_rand_int_range(random, 0, MINUTES - (rows - 1) * step);
        bool falling = g_rand_boolean(random);
        g_autoptr(GString) csv = g_string_new("time,value\n");
        for (int i = 0; i < rows; i++) {
            int minute = first + (falling ? rows - 1 - i : i) * step;
            if (!i || !values[minute] || g_rand_boolean(random))
                values[minute] = i ? g_rand_int_range(random, 1, 1000) : 1001 + 10 * commit;
            minute_print(csv, minute, values[minute]);
        }
        fixture_change(fixture, UPDATE, csv->str, NULL);
        g_autofree char *expected = model_print(values, MINUTES);
        g_ptr_array_add(checksums, g_compute_checksum_for_string(G_CHECKSUM_MD5, expected, -1));
    }

    for (int number = 1; number <= COMMITS; number++) {
        g_autofree char *text = fixture_read(fixture, number);
        g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_MD5, text, -1);
        assert_string_equal(checksum, checksums->pdata[number - 1]);
        g_autoptr(Snapshot) snapshot =
            snapshot_open(fixture->store, fixture->dataset, number, NULL);
        most_segments = MAX(most_segments, snapshot->segments->len);
        for (size_t i = 0; i < snapshot->segments->len; i++)
            most_layers = MAX(most_layers, ((Segment *)snapshot->segments->pdata[i])->layer_count);
    }
    assert_true(most_segments > 2);
    assert_int_equal(most_layers, SEGMENT_LAYERS);
}

static void shuffled_input_is_sorted_with_no_memory_to_spare(void **state)
{
    enum {
        ROWS = 100003
    };
    g_autofree int *values = g_new0(int, ROWS);
    g_autoptr(GString) csv = g_string_new("time,value\n");
    for (int64_t i = 0; i < 2 * ROWS; i++) {
        int minute = (int)(i * 7919 % ROWS);
        minute_print(csv, minute, values[minute] = (int)i + 1);
    }
    size_t allowance = budget_resize(0);
    char *last[] = {"duplicates=last", NULL};
    Counts counts = fixture_change(*state, (Change){.overrides = last}, csv->str, NULL);
    budget_resize(allowance);

    g_autofree char *expected = model_print(values, ROWS);
    assert_int_equal(counts.added, ROWS);
    assert_version(*state, 1, expected);
}

static char *events_print(int days, int per_day, int base)
{
    GString *csv = g_string_new("time,value\n");
    for (int day = 1; day <= days; day++)
        for (int i = 0; i < per_day; i++)
            g_string_append_printf(csv, "2024-01-%02d,%d\n", day, (base + i * 7919) % 10007);
    return g_string_free(csv, false);
}

static void a_key_may_have_more_rows_than_a_segment(void **state)
{
    char *keep[] = {"duplicates=keep", NULL};
    static const int SIZES[] = {30000, 45000, 9000, 3, 20000};
    for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
        g_autofree char *csv = events_print(2, SIZES[i], (int)i / 2);
        fixture_change(*state, (Change){.overrides = keep}, csv, NULL);
        assert_version(*state, 0, csv);
    }
    Counts counts =
        fixture_change(*state, (Change){.mode = MODE_DELETE}, "time\n2024-01-02\n", NULL);
    g_autofree char *first_day = events_print(1, 20000, 2);
    assert_int_equal(counts.removed, 20000);
    assert_version(*state, 0, first_day);
}

static void a_draft_is_redone_after_a_rival_commit(void **state)
{
    fixture_change(*state, UPDATE, "time,a\n2024-01-01,1\n", NULL);
    g_autoptr(Prepared) update = fixture_prepare(*state, UPDATE, "time,a\n2024-01-02,2\n", NULL);
    g_autoptr(Prepared) insert =
        fixture_prepare(*state, (Change){.mode = MODE_INSERT}, "time,a\n2024-01-03,4\n", NULL);
    fixture_change(*state, (Change){.mode = MODE_MERGE}, "time,a,b\n2024-01-03,3,x\n", NULL);

    g_autoptr(GError) error = NULL;
    g_autoptr(LogEntry) entry = prepared_publish(update, &(Origin){0}, NULL);
    assert_int_equal(entry->version, 3);
    assert_null(prepared_publish(insert, &(Origin){0}, &error));
    assert_true(error_is(error, ERROR_CLASH));
    assert_version(*state, 0, "time,a,b\n2024-01-01,1,\n2024-01-02,2,\n2024-01-03,3,x\n");
}

static void a_dropped_column_does_not_come_back(void **state)
{
    g_autoptr(GString) wide = g_string_new("time,a,b\n");
    g_autoptr(GString) narrow = g_string_new("time,a\n");
    g_autoptr(GString) expected = g_string_new("time,a,b\n");
    for (int day = 10; day < 30; day++) {
        g_string_append_printf(wide, "2024-01-%d,1,2\n", day);
        g_string_append_printf(narrow, "2024-01-%d,1\n", day);
        g_string_append_printf(expected, "2024-01-%d,1,%s\n", day, day == 10 ? "5" : "");
    }
    fixture_change(*state, UPDATE, wide->str, NULL);
    fixture_change(*state, (Change){.mode = MODE_REPLACE}, narrow->str, NULL);
    assert_int_equal(store_count(*state, "SELECT count(*) FROM chunks"), 1);
    fixture_change(*state, (Change){.mode = MODE_MERGE}, "time,b\n2024-01-10,5\n", NULL);
    assert_version(*state, 1, wide->str);
    assert_version(*state, 2, narrow->str);
    assert_version(*state, 3, expected->str);
}

static void a_clone_shares_chunks_and_outlives_its_model(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, "time,a\n2024-01-01,1\n", NULL);
    fixture_change(fixture, UPDATE, "time,a\n2024-01-01,2\n", NULL);
    log_entry_free(dataset_clone(fixture->store, fixture->dataset, 1, "copy", &(Origin){0}, NULL));
    assert_int_equal(store_count(fixture, "SELECT count(*) FROM chunks"), 2);

    assert_true(dataset_remove(fixture->store, fixture->dataset, NULL, NULL));
    assert_int_equal(store_count(fixture, "SELECT count(*) FROM chunks WHERE length(bytes)"), 1);
    g_autoptr(Dataset) copy = dataset_find(fixture->store, "copy", NULL);
    fixture->dataset = copy->id;
    assert_version(fixture, 1, "time,a\n2024-01-01,1\n");
}

static void a_newer_format_is_refused(void **state)
{
    Fixture *fixture = *state;
    assert_true(script_run(fixture->store, "PRAGMA user_version = 999", NULL));
    g_autoptr(GError) error = NULL;
    assert_null(store_open(fixture->directory, true, &error));
    assert_non_null(strstr(error->message, "format 999, which is newer"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(random_patches_match_a_model),
        STORE_TEST(shuffled_input_is_sorted_with_no_memory_to_spare),
        STORE_TEST(a_key_may_have_more_rows_than_a_segment),
        STORE_TEST(a_draft_is_redone_after_a_rival_commit),
        STORE_TEST(a_dropped_column_does_not_come_back),
        STORE_TEST(a_clone_shares_chunks_and_outlives_its_model),
        STORE_TEST(a_newer_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
