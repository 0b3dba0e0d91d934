/* Takes a store through two made-up formats, with a power cut or a fault at every write. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/store_support.h"

#include "store/db/query.h"
#include "store/db/upgrade.h"
#include "tests/unit/faulty_disk.h"

enum {
    NOBODY = 65534
};

static const char ROWS[] = "time,a\n2024-01-01,1\n";
static int64_t step_bytes;

static bool step_measure(G_GNUC_UNUSED Store *store, int64_t *bytes, G_GNUC_UNUSED GError **error)
{
    *bytes = step_bytes;
    return true;
}

/* Outgrows the cache, so that it is written before it commits. */
static bool first_step(Store *store, GError **error)
{
    return script_run(store,
                      "PRAGMA cache_size = 2; CREATE TABLE steps (number INT, filler BLOB);"
                      "INSERT INTO steps (number, filler) VALUES (1, zeroblob(30000))",
                      error);
}

static bool second_step(Store *store, GError **error)
{
    return script_run(store, "UPDATE steps SET number = number + 1", error) &&
           script_run(store, "ALTER TABLE versions ADD COLUMN more INT", error);
}

static const UpgradeStep STEPS[] = {[STORE_FORMAT - 1] = {step_measure, first_step},
                                    {step_measure, second_step}};
static const Upgrades TWO_STEPS = {STEPS, G_N_ELEMENTS(STEPS)};

static char *file_path(const Fixture *fixture, const char *ending)
{
    return g_strconcat(fixture->directory, "/" STORE_DATABASE_NAME, ending, NULL);
}

static void file_put(const Fixture *fixture, const char *ending, GBytes *bytes)
{
    g_autofree char *path = file_path(fixture, ending);
    unlink(path);
    assert_true(!bytes || g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                                   (gssize)g_bytes_get_size(bytes), 0, 0644, NULL));
}

static void files_put(Fixture *fixture, GBytes *database, GBytes *log)
{
    g_clear_pointer(&fixture->store, store_close);
    file_put(fixture, "", database);
    file_put(fixture, "-wal", log);
    file_put(fixture, "-shm", NULL);
}

static GBytes *old_store_make(Fixture *fixture)
{
    step_bytes = 0;
    fixture_change(fixture, (Change){.mode = MODE_UPDATE}, ROWS, NULL);
    return fixture_save(fixture);
}

/* Each step was taken once: the first would fail a second time, and the second would count on. */
static void assert_upgraded(Fixture *fixture)
{
    int64_t format = 0, number = 0;
    assert_non_null(fixture->store);
    assert_true(query_value(fixture->store, "PRAGMA user_version", NULL, &format, NULL) &&
                query_value(fixture->store, "SELECT sum(number) FROM steps", NULL, &number, NULL));
    assert_int_equal(format, STORE_FORMAT + 2);
    assert_int_equal(number, 2);
    assert_version(fixture, 1, ROWS);
    assert_store_sound(fixture->store);
}

static bool fixture_upgrade(Fixture *fixture, GError **error)
{
    store_close(fixture->store);
    fixture->store = store_open_with(fixture->directory, false, TWO_STEPS, error);
    return fixture->store;
}

typedef struct {
    Fixture *fixture;
    GRand *random;
    GPtrArray *files; /* for each cut, the database and its log */
} Cuts;

static void power_cut(void *data)
{
    Cuts *cuts = data;
    for (UnsyncedFate fate = UNSYNCED_LOST; fate <= UNSYNCED_TORN; fate++) {
        g_autofree char *database = file_path(cuts->fixture, "");
        g_autofree char *log = file_path(cuts->fixture, "-wal");
        g_ptr_array_add(cuts->files, disk_after_power_cut(database, fate, cuts->random));
        g_ptr_array_add(cuts->files, disk_after_power_cut(log, fate, cuts->random));
    }
}

static void an_upgrade_goes_on_after_any_power_cut(void **state)
{
    Fixture *fixture = *state;
    g_bytes_unref(old_store_make(fixture));
    g_autoptr(GRand) random = random_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Cuts cuts = {fixture, random, files};
    disk_install();
    disk_watch(power_cut, &cuts);
    assert_true(fixture_upgrade(fixture, NULL));
    g_clear_pointer(&fixture->store, store_close);
    disk_watch(NULL, NULL);
    disk_remove();

    assert_true(files->len > 100);
    for (size_t i = 0; i < files->len; i += 2) {
        files_put(fixture, files->pdata[i], files->pdata[i + 1]);
        assert_true(fixture_upgrade(fixture, NULL));
        assert_upgraded(fixture);
    }
}

static void an_upgrade_goes_on_after_any_fault(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_make(fixture);
    unsigned failures = 0;
    for (unsigned first = 1, calls = 1; calls >= first - 1; first++) {
        files_put(fixture, old, NULL);
        disk_install();
        disk_set_fault((DiskFault){first, UINT_MAX, first % 2});
        failures += !fixture_upgrade(fixture, NULL);
        calls = disk_set_fault((DiskFault){0});
        assert_true(fixture_upgrade(fixture, NULL));
        assert_upgraded(fixture);
        g_clear_pointer(&fixture->store, store_close);
        disk_remove();
    }
    assert_true(failures > 10);
}

static void without_room_the_store_is_refused_and_untouched(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_make(fixture);
    step_bytes = INT64_MAX;
    g_autoptr(GError) error = NULL;
    assert_false(fixture_upgrade(fixture, &error));
    assert_true(error_is(error, ERROR_FULL) && strstr(error->message, "make room"));
    g_autoptr(GBytes) after = fixture_save(fixture);
    assert_true(g_bytes_equal(old, after));
}

/* Root may write anything, so it opens the store as another user. */
static void fixture_open_to_read(Fixture *fixture, Upgrades upgrades)
{
    g_autofree char *path = file_path(fixture, "");
    bool is_root = geteuid() == 0;
    assert_true(chmod(fixture->directory, 0755) == 0 && chmod(path, 0444) == 0);
    assert_true(!is_root || seteuid(NOBODY) == 0);
    fixture->store = store_open_with(fixture->directory, false, upgrades, NULL);
    assert_true((!is_root || seteuid(0) == 0) && chmod(path, 0644) == 0);
    assert_true(fixture->store && store_is_read_only(fixture->store));
}

static void dataset_add_as_owner(const Fixture *fixture)
{
    g_autoptr(Store) store = store_open(fixture->directory, false, NULL);
    assert_true(store && dataset_create(store, "more", access_default(), NULL));
}

static void a_read_only_store_is_read_through_a_copy_until_it_changes(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_make(fixture);
    files_put(fixture, old, NULL);
    fixture_open_to_read(fixture, TWO_STEPS);
    assert_upgraded(fixture);
    assert_false(dataset_create(fixture->store, "more", access_default(), NULL));

    dataset_add_as_owner(fixture);
    g_autoptr(GError) error = NULL;
    assert_null(dataset_list(fixture->store, &error));
    assert_true(error_is(error, ERROR_BUSY));
}

static void a_read_without_locks_fails_if_a_writer_comes_during_it(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_make(fixture);
    files_put(fixture, old, NULL);
    fixture_open_to_read(fixture, STORE_UPGRADES);
    g_autoptr(Txn) txn = txn_begin_read(fixture->store, NULL);
    dataset_add_as_owner(fixture);
    g_autoptr(GError) error = NULL;
    assert_null(dataset_list(fixture->store, &error));
    assert_true(error_is(error, ERROR_BUSY));

    g_clear_pointer(&txn, txn_end);
    g_auto(GStrv) names = dataset_list(fixture->store, NULL);
    assert_int_equal(g_strv_length(names), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_upgrade_goes_on_after_any_power_cut),
        STORE_TEST(an_upgrade_goes_on_after_any_fault),
        STORE_TEST(without_room_the_store_is_refused_and_untouched),
        STORE_TEST(a_read_only_store_is_read_through_a_copy_until_it_changes),
        STORE_TEST(a_read_without_locks_fails_if_a_writer_comes_during_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
