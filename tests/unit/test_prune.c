/* What stays after a prune reads as before, and work that was under way goes on. */
#include "tests/unit/store_support.h"

#include "store/change/restore.h"
#include "store/db/query.h"
#include "store/db/tag.h"
#include "store/db/upkeep.h"
#include "store/input/input.h"

static void rows_commit(Fixture *fixture, Mode mode, int first, int count, int value)
{
    g_autoptr(GString) csv = g_string_new("time,value\n");
    for (int i = 0; i < count; i++)
        minute_print(csv, first + i, value + i % 7);
    fixture_change(fixture, (Change){.mode = mode, .force = true}, csv->str, NULL);
}

/* Splits, empties, retires and brings back segments. */
static void change_at_random(Fixture *fixture, GRand *random, int value)
{
    static const Mode MODES[] = {MODE_UPDATE, MODE_UPDATE, MODE_DELETE, MODE_REPLACE};
    g_autoptr(GArray) numbers = version_list(fixture->store, fixture->dataset, NULL);
    int kind = g_rand_int_range(random, 0, 5);
    if (kind == G_N_ELEMENTS(MODES)) {
        int64_t number = g_array_index(numbers, int64_t, g_rand_int_range(random, 0, numbers->len));
        log_entry_free(
            dataset_revert(fixture->store, fixture->dataset, number, &(Origin){0}, NULL));
        return;
    }
    int count = g_rand_int_range(random, 1, g_rand_boolean(random) ? 20 : 20000);
    rows_commit(fixture, MODES[kind], g_rand_int_range(random, 0, 20000), count, value);
}

/* Remembers each version the first time that it is seen. */
static void versions_compare(Fixture *fixture, GHashTable *contents)
{
    g_autoptr(GArray) numbers = version_list(fixture->store, fixture->dataset, NULL);
    for (size_t i = 0; i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        char *csv = fixture_read(fixture, number);
        const char *known = g_hash_table_lookup(contents, GSIZE_TO_POINTER(number));
        assert_true(!known || g_str_equal(csv, known));
        g_hash_table_insert(contents, GSIZE_TO_POINTER(number), csv);
    }
}

static void kept_versions_read_as_before(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GRand) random = random_new();
    g_autoptr(GHashTable) contents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rows_commit(fixture, MODE_UPDATE, 0, 30000, 1);
    size_t removed = 0;
    for (int round = 0; round < 20 * effort(); round++) {
        for (int i = g_rand_int_range(random, 1, 6); i > 0; i--)
            change_at_random(fixture, random, 10 * round + i);
        const char *tag = g_rand_boolean(random) ? "one" : "other";
        tag_remove(fixture->store, fixture->dataset, tag, NULL, NULL);
        tag_create(fixture->store, fixture->dataset, tag,
                   version_resolve(fixture->store, fixture->dataset, "latest", NULL), NULL, NULL);
        versions_compare(fixture, contents);
        removed += fixture_prune(fixture, g_rand_int_range(random, 1, 4));
        versions_compare(fixture, contents);
        assert_store_sound(fixture->store);
    }
    assert_true(removed > 20);
}

static void nothing_is_left_of_what_was_pruned(void **state)
{
    Fixture *fixture = *state;
    for (int i = 0; i < 5; i++)
        rows_commit(fixture, MODE_REPLACE, 3000 * i, 25000, i + 1);
    rows_commit(fixture, MODE_REPLACE, 0, 1, 9);
    assert_int_equal(fixture_prune(fixture, 1), 5);
    static const char *const COUNTS[] = {"SELECT count(*) FROM states",
                                         "SELECT count(*) FROM chunks",
                                         "SELECT freelist_count + 1 FROM pragma_freelist_count"};
    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
        int64_t count;
        assert_true(query_value(fixture->store, COUNTS[i], NULL, &count, NULL));
        assert_int_equal(count, 1);
    }
}

static void parent_prune(Fixture *fixture)
{
    rows_commit(fixture, MODE_REPLACE, 5, 1, 51);
    assert_int_equal(fixture_prune(fixture, 1), 1);
}

static void draft_publish_and_compare(Fixture *fixture, Prepared *prepared)
{
    g_autoptr(LogEntry) entry = prepared ? prepared_publish(prepared, &(Origin){0}, NULL) : NULL;
    assert_non_null(entry);
    assert_version(fixture, 3, "time,value\n1970-01-01 00:01:00,7\n1970-01-01 00:05:00,51\n");
    assert_store_sound(fixture->store);
}

static const char PATCH[] = "time,value\n1970-01-01 00:01,7\n";

static void a_prepared_draft_outlives_its_parent(void **state)
{
    Fixture *fixture = *state;
    rows_commit(fixture, MODE_UPDATE, 0, 1000, 1);
    g_autoptr(Prepared) prepared =
        fixture_prepare(fixture, (Change){.mode = MODE_UPDATE}, PATCH, NULL);
    parent_prune(fixture);
    draft_publish_and_compare(fixture, prepared);
}

static Fixture *pruned_on_open;

static Source *input_open_after_prune(void *file, const ReadContext *context, GError **error)
{
    if (pruned_on_open)
        parent_prune(g_steal_pointer(&pruned_on_open));
    return input_open(file, context, error);
}

static void a_draft_outlives_a_prune_while_its_input_is_read(void **state)
{
    Fixture *fixture = pruned_on_open = *state;
    rows_commit(fixture, MODE_UPDATE, 0, 1000, 1);
    Change change = {.mode = MODE_UPDATE, .open = input_open_after_prune};
    g_autoptr(Prepared) prepared = fixture_prepare(fixture, change, PATCH, NULL);
    draft_publish_and_compare(fixture, prepared);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(kept_versions_read_as_before),
        STORE_TEST(nothing_is_left_of_what_was_pruned),
        STORE_TEST(a_prepared_draft_outlives_its_parent),
        STORE_TEST(a_draft_outlives_a_prune_while_its_input_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
