/*
 * Cuts the power after, or fails, every single call that an operation makes to the disk. Whatever
 * happens, the store is as it was before the operation or as it is after it.
 */
#include <inttypes.h>
#include <xxhash.h>

#include "tests/unit/store_support.h"

#include "store/base/file.h"
#include "store/change/retract.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/upkeep/backup.h"
#include "store/upkeep/prune.h"
#include "tests/unit/faulty_disk.h"

static const char *const DATABASE_FILES[] = {STORE_DATABASE_NAME, STORE_DATABASE_NAME "-wal"};

typedef bool (*Operation)(Fixture *fixture, GError **error);

typedef struct {
    Fixture *fixture;
    GRand *random;
    GBytes *original; /* the database before the operation */
    char *before, *after;
    GPtrArray *cuts; /* for each cut, its DATABASE_FILES */
} Sweep;

static int rows_count(void)
{
    return 9000 + 1000 * effort();
}

static char *rows_print(int count, int step, int salt)
{
    GString *csv = g_string_new("time,value\n");
    for (int i = 0; i < count; i++)
        minute_print(csv, i * step, 1 + (int)((i + salt) * 2654435761U >> 22));
    return g_string_free(csv, false);
}

static bool rows_commit(Fixture *fixture, int count, int step, int salt, GError **error)
{
    g_autofree char *csv = rows_print(count, step, salt);
    g_autoptr(GError) cause = NULL;
    fixture_change(fixture, (Change){.mode = MODE_UPDATE}, csv, &cause);
    return error_pass(error, &cause);
}

static bool patch_commit(Fixture *fixture, GError **error)
{
    return rows_commit(fixture, 10, rows_count() / 10, 77, error);
}

static bool large_commit(Fixture *fixture, GError **error)
{
    return rows_commit(fixture, rows_count() + 2000, 1, 99, error);
}

/* Outgrows SQLite's cache, and so is written before it commits. */
static bool bulk_commit_of(Fixture *fixture, uint32_t seed, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) csv = g_string_new("time,note\n2024-03-01 00:00,");
    for (int i = 0; i < 120000; i++)
        g_string_append_c(csv, (char)g_rand_int_range(random, 'a', 'z'));
    if (!script_run(fixture->store, "PRAGMA cache_size = 4", error))
        return false;
    g_autoptr(GError) cause = NULL;
    fixture_change(fixture, (Change){.mode = MODE_MERGE}, csv->str, &cause);
    return error_pass(error, &cause);
}

static bool bulk_commit(Fixture *fixture, GError **error)
{
    return bulk_commit_of(fixture, 1, error);
}

static bool bulk_checkpoint(Fixture *fixture, GError **error)
{
    bool committed = bulk_commit(fixture, error);
    pool_truncate_log(store_pool(fixture->store));
    return committed;
}

static bool retract(Fixture *fixture, GError **error)
{
    g_autoptr(LogEntry) entry =
        dataset_retract(fixture->store, fixture->dataset, 3, true, &(Origin){0}, error);
    return entry;
}

static bool prune(Fixture *fixture, GError **error)
{
    g_auto(Pruning) pruning = {0};
    PruneRule rule = {.keep = 2, .before = INT64_MAX};
    return dataset_prune(fixture->store, fixture->dataset, rule, &(Origin){0}, &pruning, error);
}

/* Every version's number and content, of a store that passes its check. */
static char *store_describe(Fixture *fixture)
{
    assert_store_sound(fixture->store);
    g_autoptr(GArray) numbers = version_list(fixture->store, fixture->dataset, NULL);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        g_autofree char *csv = fixture_read(fixture, number);
        g_string_append_printf(text, "%" PRId64 ":%" PRIx64 " ", number,
                               (uint64_t)XXH3_64bits(csv, strlen(csv)));
    }
    return g_string_free(text, false);
}

static void sweep_clear(Sweep *sweep)
{
    g_clear_pointer(&sweep->fixture->store, store_close);
    disk_remove();
    g_rand_free(sweep->random);
    g_bytes_unref(sweep->original);
    g_free(sweep->before);
    g_free(sweep->after);
    g_ptr_array_unref(sweep->cuts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

/* Starts again from these files, as after a reboot. */
static void sweep_boot(Sweep *sweep, GBytes *database, GBytes *log)
{
    g_clear_pointer(&sweep->fixture->store, store_close);
    disk_remove();
    disk_install();
    assert_true(fixture_restore(sweep->fixture, database, log));
}

static void sweep_begin(Sweep *sweep, Fixture *fixture, Operation operation)
{
    *sweep = (Sweep){fixture, random_new(),
                     .cuts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    assert_true(rows_commit(fixture, rows_count(), 1, 1, NULL) &&
                rows_commit(fixture, rows_count(), 1, 2, NULL) &&
                rows_commit(fixture, 20, 400, 3, NULL) && rows_commit(fixture, 20, 300, 4, NULL));
    sweep->before = store_describe(fixture);
    sweep->original = fixture_save(fixture);
    disk_install();
    sweep_boot(sweep, sweep->original, NULL);
    assert_true(!operation || operation(fixture, NULL));
    sweep->after = store_describe(fixture);
    assert_true(!operation || !g_str_equal(sweep->before, sweep->after));
    sweep_boot(sweep, sweep->original, NULL);
}

static bool sweep_finds_new(const Sweep *sweep)
{
    g_autofree char *found = store_describe(sweep->fixture);
    if (!g_str_equal(found, sweep->before))
        assert_string_equal(found, sweep->after);
    return g_str_equal(found, sweep->after);
}

static void power_cut(void *data)
{
    Sweep *sweep = data;
    for (UnsyncedFate fate = UNSYNCED_LOST; fate <= UNSYNCED_TORN; fate++) {
        for (size_t i = 0; i < G_N_ELEMENTS(DATABASE_FILES); i++) {
            g_autofree char *path =
                g_build_filename(sweep->fixture->directory, DATABASE_FILES[i], NULL);
            g_ptr_array_add(sweep->cuts, disk_after_power_cut(path, fate, sweep->random));
        }
    }
}

static void power_cuts_leave_old_or_new(Fixture *fixture, Operation operation)
{
    g_auto(Sweep) sweep;
    sweep_begin(&sweep, fixture, operation);
    disk_watch(power_cut, &sweep);
    assert_true(operation(fixture, NULL));
    size_t reported = sweep.cuts->len, old = 0;
    power_cut(&sweep);
    g_clear_pointer(&fixture->store, store_close); /* which checkpoints */
    disk_watch(NULL, NULL);

    for (size_t i = 0; i < sweep.cuts->len; i += G_N_ELEMENTS(DATABASE_FILES)) {
        sweep_boot(&sweep, sweep.cuts->pdata[i], sweep.cuts->pdata[i + 1]);
        bool is_new = sweep_finds_new(&sweep);
        assert_true(is_new || i < reported);
        old += !is_new;
    }
    assert_true(old > 0);
    print_message("%u power cuts\n", sweep.cuts->len / 2);
}

/* Returns false once the operation ends before the call that was to fail. */
static bool fault_leaves_old_or_new(Sweep *sweep, Operation operation, DiskFault fault)
{
    Fixture *fixture = sweep->fixture;
    sweep_boot(sweep, sweep->original, NULL);
    disk_set_fault(fault);
    g_autoptr(GError) error = NULL;
    bool done = operation(fixture, &error);
    bool reached = disk_set_fault((DiskFault){0}) >= fault.first;
    assert_true(done || (reached && error && (!fault.full || error_is(error, ERROR_FULL))));
    assert_int_equal(sweep_finds_new(sweep), done);

    /* Work resumes without a restart, and is durable. */
    assert_true(done || operation(fixture, NULL));
    g_ptr_array_set_size(sweep->cuts, 0);
    power_cut(sweep);
    sweep_boot(sweep, sweep->cuts->pdata[0], sweep->cuts->pdata[1]);
    assert_true(sweep_finds_new(sweep));
    return reached;
}

static const DiskFault FAULTS[] = {{1, 1, false}, {1, UINT_MAX, false}, {1, UINT_MAX, true}};

static void faults_leave_old_or_new(Fixture *fixture, Operation operation)
{
    g_auto(Sweep) sweep;
    sweep_begin(&sweep, fixture, operation);
    unsigned faults = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        for (DiskFault fault = FAULTS[i]; fault_leaves_old_or_new(&sweep, operation, fault);
             fault.first++)
            faults++;
    assert_true(faults > 0);
    print_message("%u faults\n", faults);
}

#define SWEEPS(operation)                                     \
    static void operation##_survives_power_cuts(void **state) \
    {                                                         \
        power_cuts_leave_old_or_new(*state, operation);       \
    }                                                         \
    static void operation##_survives_faults(void **state)     \
    {                                                         \
        faults_leave_old_or_new(*state, operation);           \
    }
SWEEPS(patch_commit)
SWEEPS(large_commit)
SWEEPS(retract)
SWEEPS(prune)

static void bulk_commit_survives_power_cuts(void **state)
{
    power_cuts_leave_old_or_new(*state, bulk_checkpoint);
}

static void bulk_commit_survives_faults(void **state)
{
    faults_leave_old_or_new(*state, bulk_commit);
}

static void outsider_checkpoint(void *outsider)
{
    sqlite3_wal_checkpoint_v2(outsider, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

/* Such as the sqlite3 shell, which knows nothing of the writer lock. */
static void a_checkpoint_by_another_program_loses_nothing(void **state)
{
    Fixture *fixture = *state;
    g_auto(Sweep) sweep;
    sweep_begin(&sweep, fixture, bulk_commit);
    assert_true(bulk_commit(fixture, NULL) && bulk_commit_of(fixture, 2, NULL));
    g_autofree char *expected = store_describe(fixture);
    g_autofree char *path = g_build_filename(fixture->directory, STORE_DATABASE_NAME, NULL);
    sqlite3 *outsider;
    sqlite3_open_v2(path, &outsider, SQLITE_OPEN_READWRITE, "unix");
    assert_int_equal(sqlite3_exec(outsider, "PRAGMA user_version", NULL, NULL, NULL), SQLITE_OK);

    disk_watch(outsider_checkpoint, outsider);
    pool_truncate_log(store_pool(fixture->store));
    disk_watch(NULL, NULL);
    sqlite3_close(outsider);
    g_autofree char *found = store_describe(fixture);
    assert_string_equal(found, expected);
}

static char *backup_path(const Sweep *sweep, const char *name)
{
    return g_strconcat(sweep->fixture->directory, "-backup/", name, NULL);
}

/* Not even a mount, which would make a store of an empty directory, takes it for one. */
static void backup_is_no_store(void *sweep)
{
    g_autofree char *directory = backup_path(sweep, "");
    assert_null(store_open(directory, true, NULL));
}

static void an_interrupted_backup_is_no_store_and_a_whole_one_is_synced(void **state)
{
    g_auto(Sweep) sweep;
    sweep_begin(&sweep, *state, NULL);
    g_autofree char *directory = backup_path(&sweep, "");
    g_autofree char *partial = backup_path(&sweep, "unfinished-backup");
    int64_t size_bytes;
    disk_watch(backup_is_no_store, &sweep);
    assert_true(store_backup(sweep.fixture->store, directory, &size_bytes, NULL));
    disk_watch(NULL, NULL);
    directory_remove(directory);

    g_autoptr(GBytes) synced = disk_after_power_cut(partial, UNSYNCED_LOST, NULL);
    sweep_boot(&sweep, synced, NULL);
    assert_true(sweep_finds_new(&sweep));
}

static bool fault_leaves_no_backup_or_a_whole_one(Sweep *sweep, DiskFault fault)
{
    g_autofree char *directory = backup_path(sweep, "");
    sweep_boot(sweep, sweep->original, NULL);
    disk_set_fault(fault);
    int64_t size_bytes;
    bool done = store_backup(sweep->fixture->store, directory, &size_bytes, NULL);
    bool reached = disk_set_fault((DiskFault){0}) >= fault.first;
    Fixture copy = {directory, store_open(directory, false, NULL), sweep->fixture->dataset};
    assert_int_equal(copy.store != NULL, done);
    g_autofree char *found = store_describe(done ? &copy : sweep->fixture);
    assert_string_equal(found, sweep->before);
    store_close(copy.store);
    directory_remove(directory);
    return reached;
}

static void a_failed_backup_is_no_store(void **state)
{
    g_auto(Sweep) sweep;
    sweep_begin(&sweep, *state, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FAULTS); i++)
        for (DiskFault fault = FAULTS[i]; fault_leaves_no_backup_or_a_whole_one(&sweep, fault);)
            fault.first++;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(patch_commit_survives_power_cuts),
        STORE_TEST(patch_commit_survives_faults),
        STORE_TEST(large_commit_survives_power_cuts),
        STORE_TEST(large_commit_survives_faults),
        STORE_TEST(bulk_commit_survives_power_cuts),
        STORE_TEST(bulk_commit_survives_faults),
        STORE_TEST(a_checkpoint_by_another_program_loses_nothing),
        STORE_TEST(retract_survives_power_cuts),
        STORE_TEST(retract_survives_faults),
        STORE_TEST(prune_survives_power_cuts),
        STORE_TEST(prune_survives_faults),
        STORE_TEST(an_interrupted_backup_is_no_store_and_a_whole_one_is_synced),
        STORE_TEST(a_failed_backup_is_no_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
