/* Upgrades the store that release 0.1.0 wrote, with a power cut, a fault or damage anywhere. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/store_support.h"

#include "store/db/identity.h"
#include "store/db/query.h"
#include "store/output/csv.h"
#include "store/select/cursor.h"
#include "store/upkeep/check.h"
#include "tests/unit/faulty_disk.h"

enum {
    NOBODY = 65534,
    DATASETS = 7,
    VERSIONS_MAX = 7,
};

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

static GBytes *old_store_load(void)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(KEPT_STORES "/format-1/store.db", &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

/* tests/upkeep/test_old_stores.py holds this against what 0.1.0 printed. */
static GBytes *upgraded_store_make(Fixture *fixture, GBytes *old)
{
    assert_true(fixture_restore(fixture, old, NULL));
    int64_t format;
    assert_true(query_value(fixture->store, "PRAGMA user_version", NULL, &format, NULL));
    assert_int_equal(format, STORE_FORMAT);
    assert_store_sound(fixture->store);
    return fixture_save(fixture);
}

static bool fixture_open(Fixture *fixture)
{
    store_close(fixture->store);
    fixture->store = store_open(fixture->directory, false, NULL);
    return fixture->store;
}

static void assert_upgrades_to(Fixture *fixture, GBytes *expected)
{
    assert_true(fixture_open(fixture));
    g_autoptr(GBytes) found = fixture_save(fixture);
    assert_true(g_bytes_equal(found, expected));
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
    g_autoptr(GBytes) old = old_store_load();
    g_autoptr(GBytes) expected = upgraded_store_make(fixture, old);
    g_autoptr(GRand) random = random_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    Cuts cuts = {fixture, random, files};
    files_put(fixture, old, NULL);
    disk_install();
    disk_watch(power_cut, &cuts);
    assert_true(fixture_open(fixture));
    g_clear_pointer(&fixture->store, store_close);
    disk_watch(NULL, NULL);
    disk_remove();

    assert_true(files->len > 100);
    for (size_t i = 0; i < files->len; i += 2) {
        files_put(fixture, files->pdata[i], files->pdata[i + 1]);
        assert_upgrades_to(fixture, expected);
    }
}

static void an_upgrade_goes_on_after_any_fault(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_load();
    g_autoptr(GBytes) expected = upgraded_store_make(fixture, old);
    unsigned failures = 0;
    for (unsigned first = 1, calls = 1; calls >= first - 1; first++) {
        files_put(fixture, old, NULL);
        disk_install();
        disk_set_fault((DiskFault){first, first % 3 ? UINT_MAX : 1, first % 2});
        failures += !fixture_open(fixture);
        calls = disk_set_fault((DiskFault){0});
        assert_upgrades_to(fixture, expected);
        disk_remove();
    }
    assert_true(failures > 10);
}

/* Root may write anything, so it opens the store as another user. */
static void fixture_open_to_read(Fixture *fixture)
{
    g_autofree char *path = file_path(fixture, "");
    bool is_root = geteuid() == 0;
    assert_true(chmod(fixture->directory, 0755) == 0 && chmod(path, 0444) == 0);
    assert_true(!is_root || seteuid(NOBODY) == 0);
    fixture->store = store_open(fixture->directory, false, NULL);
    assert_true((!is_root || seteuid(0) == 0) && chmod(path, 0644) == 0);
    assert_true(fixture->store && store_is_read_only(fixture->store));
}

static void dataset_add_as_owner(const Fixture *fixture)
{
    g_autoptr(Store) store = store_open(fixture->directory, false, NULL);
    assert_true(store && dataset_create(store, "more", access_default(), NULL));
}

/* Of its data.csv, or 0 if that cannot be read. */
static unsigned version_fingerprint(Store *store, int64_t dataset, int64_t number)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Snapshot) snapshot = snapshot_open(store, dataset, number, NULL);
    g_autoptr(Source) cursor = snapshot ? cursor_open(snapshot, INTERVAL_ALL, NULL) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (Block *block; cursor && source_next(cursor, &block, &error) && block; block_unref(block))
        csv_print_rows(text, cursor->schema, block);
    return cursor && !error ? g_string_hash(text) | 1 : 0;
}

typedef struct {
    unsigned versions[DATASETS][VERSIONS_MAX];
    bool is_sound;
} Reading;

static Reading store_read(Store *store)
{
    Reading reading = {0};
    for (int dataset = 0; dataset < DATASETS; dataset++)
        for (int number = 0; number < VERSIONS_MAX; number++)
            reading.versions[dataset][number] = version_fingerprint(store, dataset + 1, number + 1);
    g_autoptr(CheckReport) report = store_check(store);
    reading.is_sound = !report->damage->len;
    return reading;
}

static void damage_is_neither_spread_nor_hidden(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_load();
    g_autoptr(GRand) random = random_new();
    size_t size = g_bytes_get_size(old);
    int upgraded = 0;
    for (int round = 0; round < 60 * effort(); round++) {
        /* A page has its header at its start, and its rows at its end. */
        uint8_t *bytes = g_memdup2(g_bytes_get_data(old, NULL), size);
        int page = g_rand_int_range(random, 1, (int)(size / 4096));
        int at = round % 3 ? g_rand_int_range(random, 3800, 4096) : g_rand_int_range(random, 0, 16);
        bytes[page * 4096 + at] ^= 1 << g_rand_int_range(random, 0, 8);
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);

        files_put(fixture, damaged, NULL);
        fixture_open_to_read(fixture);
        Reading before = store_read(fixture->store);
        assert_true(fixture_open(fixture));
        Reading after = store_read(fixture->store);
        assert_memory_equal(before.versions, after.versions, sizeof before.versions);
        assert_int_equal(before.is_sound, after.is_sound);
        upgraded += !before.is_sound && !store_is_read_only(fixture->store);
    }
    assert_true(upgraded > 20);
}

static void a_read_only_store_is_read_as_it_is_until_its_owner_upgrades_it(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_load();
    files_put(fixture, old, NULL);
    fixture_open_to_read(fixture);
    Reading before = store_read(fixture->store);
    Identity identity;
    assert_true(before.is_sound && identity_load(fixture->store, 1, &identity, NULL));
    assert_string_equal(identity.uuid.text, "");
    assert_false(dataset_create(fixture->store, "more", access_default(), NULL));

    dataset_add_as_owner(fixture);
    Reading after = store_read(fixture->store);
    assert_memory_equal(before.versions, after.versions, sizeof before.versions);
    assert_true(after.is_sound && identity_load(fixture->store, 1, &identity, NULL));
    assert_true(g_uuid_string_is_valid(identity.uuid.text));
}

static void old_versions_learn_which_segments_they_changed(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = old_store_load();
    assert_true(fixture_restore(fixture, old, NULL));
    g_autoptr(Version) before = version_load(fixture->store, 1, 3, NULL);
    g_autoptr(Version) after = version_load(fixture->store, 1, 4, NULL);
    g_autoptr(GPtrArray) gone = segments_new();
    g_autoptr(GPtrArray) come = segments_new();
    assert_true(segment_list_changes(fixture->store, before, after, gone, come));
    assert_true(gone->len == 1 && come->len == 1);
}

static void a_read_without_locks_fails_if_a_writer_comes_during_it(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(GBytes) old = fixture_save(fixture);
    files_put(fixture, old, NULL);
    fixture_open_to_read(fixture);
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
        STORE_TEST(damage_is_neither_spread_nor_hidden),
        STORE_TEST(old_versions_learn_which_segments_they_changed),
        STORE_TEST(a_read_only_store_is_read_as_it_is_until_its_owner_upgrades_it),
        STORE_TEST(a_read_without_locks_fails_if_a_writer_comes_during_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
