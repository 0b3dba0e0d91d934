/*
 * Flips bytes all over a store. A read fails or gives the right bytes, and check sees each failure.
 */
#include "tests/unit/store_support.h"

#include "fs/tree/tree.h"
#include "store/change/restore.h"
#include "store/change/retract.h"
#include "store/db/tag.h"
#include "store/upkeep/check.h"
#include "store/upkeep/prune.h"

static const char *const PATHS[] = {
    "test/latest/data.csv",
    "test/latest/history.csv",
    "test/latest/info.json",
    "test/versions/1/data.csv",
    "test/versions/3/changes.csv",
    "test/versions/4/changes.csv",
    "test/versions/4/range/1970-01-01T00:03/data.csv",
    "test/versions/5/since/first/changes.csv",
    "test/tags/first/data.csv",
    "test/tags/third/data.csv",
    "test/at/2021-06-01/data.csv",
    "test/at/2023-06-01/data.csv",
    "test/dataset.ini",
    "test/log.csv",
    "copy/latest/data.csv",
    "copy/dataset.ini",
};
enum {
    PATH_COUNT = G_N_ELEMENTS(PATHS)
};

/* What still reads so after store_work_on(). */
static const char *const PATHS_AFTER[] = {
    "test/latest/data.csv",
    "test/tags/first/data.csv",
    "test/tags/third/data.csv",
    "copy/latest/data.csv",
};

/* NULL if it cannot be read. */
static GBytes *path_read(Store *store, const char *path)
{
    g_autoptr(Tree) tree = tree_new(store);
    g_autoptr(Node) node = tree_resolve(tree, path, NULL);
    g_autoptr(Content) content = node ? tree_open(tree, node, NULL) : NULL;
    return content ? content_read(content, 0, content->size, NULL) : NULL;
}

static GPtrArray *paths_read(Store *store, const char *const *paths, size_t count)
{
    GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(files, path_read(store, paths[i]));
        assert_non_null(files->pdata[i]);
    }
    return files;
}

/* Returns how many could not be read. */
static size_t paths_compare(Store *store, const char *const *paths, const GPtrArray *expected)
{
    size_t failures = 0;
    for (size_t i = 0; i < expected->len; i++) {
        g_autoptr(GBytes) found = path_read(store, paths[i]);
        failures += !found;
        if (found && !g_bytes_equal(found, expected->pdata[i]))
            assert_string_equal(paths[i], "a path with the right bytes");
    }
    return failures;
}

static void version_commit(Fixture *fixture, Mode mode, int rows, int step, int year)
{
    g_autoptr(GString) csv = g_string_new("time,value\n");
    for (int i = 0; i < rows; i++)
        minute_print(csv, i * step, year + i * i % 251);
    Change change = {.mode = mode, .overrides = (char *[]){"timezone=Europe/Berlin", NULL}};
    g_autoptr(Prepared) prepared = fixture_prepare(fixture, change, csv->str, NULL);
    Origin origin = {.action = mode_name(mode),
                     .back_dated = true,
                     .at = date_to_days((Date){year, 1, 1}) * SECONDS_PER_DAY * G_USEC_PER_SEC};
    g_autoptr(LogEntry) entry = prepared_publish(prepared, &origin, NULL);
    assert_true(entry && entry->version);
}

static bool store_prune(Fixture *fixture, int64_t keep)
{
    g_auto(Pruning) pruning = {0};
    return dataset_prune(fixture->store, fixture->dataset,
                         (PruneRule){.keep = keep, .before = INT64_MAX}, &(Origin){0}, &pruning,
                         NULL);
}

static void store_fill(Fixture *fixture)
{
    Store *store = fixture->store;
    version_commit(fixture, MODE_UPDATE, 300, 1, 2021);
    version_commit(fixture, MODE_UPDATE, 9, 2, 2022);
    version_commit(fixture, MODE_DELETE, 4, 5, 2023);
    version_commit(fixture, MODE_UPDATE, 7, 3, 2024);
    log_entry_free(dataset_clone(store, fixture->dataset, 2, "copy", &(Origin){0}, NULL));
    log_entry_free(dataset_retract(store, fixture->dataset, 4, true, &(Origin){0}, NULL));
    assert_true(tag_create(store, fixture->dataset, "first", 1, NULL, NULL) &&
                tag_create(store, fixture->dataset, "third", 3, NULL, NULL) &&
                store_prune(fixture, 2));
}

/* Returns whether the commit was made. */
static bool store_work_on(Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    fixture_change(fixture, (Change){.mode = MODE_UPDATE}, "time,value\n1970-01-01 00:07,1\n",
                   &error);
    store_prune(fixture, 1);
    return !error;
}

/* Most of a small store is padding, so aim at the bytes that are not. */
static size_t offset_choose(GRand *random, const uint8_t *bytes, size_t size)
{
    for (;;) {
        size_t offset = g_rand_int_range(random, 1, (int)size);
        if (bytes[offset] || bytes[offset - 1])
            return offset;
    }
}

static GBytes *database_flip(GBytes *database, GRand *random)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(database, &size);
    uint8_t *flipped = g_memdup2(bytes, size);
    flipped[offset_choose(random, bytes, size)] ^= g_rand_boolean(random)
                                                       ? 1 << g_rand_int_range(random, 0, 8)
                                                       : g_rand_int_range(random, 1, 256);
    return g_bytes_new_take(flipped, size);
}

static void a_flipped_byte_never_gives_wrong_data(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GRand) random = random_new();
    store_fill(fixture);
    g_autoptr(GPtrArray) expected = paths_read(fixture->store, PATHS, PATH_COUNT);
    g_autoptr(GBytes) database = fixture_save(fixture);
    assert_true(fixture_restore(fixture, database, NULL) && store_work_on(fixture));
    g_autoptr(GPtrArray) after = paths_read(fixture->store, PATHS_AFTER, G_N_ELEMENTS(PATHS_AFTER));

    int flips = 400 * effort(), harmful = 0;
    for (int flip = 0; flip < flips; flip++) {
        g_autoptr(GBytes) flipped = database_flip(database, random);
        if (!fixture_restore(fixture, flipped, NULL))
            continue;
        size_t failures = paths_compare(fixture->store, PATHS, expected);
        g_autoptr(CheckReport) report = store_check(fixture->store);
        assert_true(report->damage->len || !failures);
        harmful += failures > 0;
        if (store_work_on(fixture))
            paths_compare(fixture->store, PATHS_AFTER, after);
    }
    print_message("%d flips, of which %d made a read fail\n", flips, harmful);
    assert_true(harmful > flips / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_flipped_byte_never_gives_wrong_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
