#include "tests/unit/store_support.h"

#include <unistd.h>

#include "store/base/file.h"
#include "store/input/input.h"
#include "store/output/csv.h"
#include "store/select/cursor.h"
#include "store/upkeep/check.h"
#include "store/upkeep/prune.h"

/* Inputs must outlive what is prepared from them, so they are kept until the test ends. */
static GPtrArray *inputs;

static void input_close(void *data)
{
    close(((InputFile *)data)->fd);
    g_free(data);
}

void assert_no_error(const GError *error)
{
    assert_string_equal(error ? error->message : "", "");
}

int fixture_setup(void **state)
{
    /* A failed test would leave its locks and its faulty disk behind, and the next would hang. */
    g_setenv("CMOCKA_TEST_ABORT", "1", true);
    Fixture *fixture = g_new0(Fixture, 1);
    *state = fixture;
    inputs = g_ptr_array_new_with_free_func(input_close);
    fixture->directory = g_dir_make_tmp("seriesfs-test-XXXXXX", NULL);
    fixture->store = store_open(fixture->directory, true, NULL);
    if (fixture->store)
        fixture->dataset = dataset_create(fixture->store, "test", access_default(), NULL);
    return !fixture->dataset;
}

int fixture_teardown(void **state)
{
    Fixture *fixture = *state;
    g_clear_pointer(&inputs, g_ptr_array_unref);
    store_close(fixture->store);
    directory_remove(fixture->directory);
    g_free(fixture->directory);
    g_free(fixture);
    return 0;
}

GRand *random_new(void)
{
    const char *given = g_getenv("SERIESFS_SEED");
    uint32_t seed = given ? (uint32_t)g_ascii_strtoull(given, NULL, 10) : 1;
    print_message("SERIESFS_SEED=%u\n", seed);
    return g_rand_new_with_seed(seed);
}

int effort(void)
{
    const char *given = g_getenv("SERIESFS_EFFORT");
    return given ? (int)g_ascii_strtoll(given, NULL, 10) : 1;
}

void assert_store_sound(Store *store)
{
    g_autoptr(CheckReport) report = store_check(store);
    assert_string_equal(report->damage->len ? ((Damage *)report->damage->pdata[0])->cause : "", "");
}

void minute_print(GString *csv, int minute, int value)
{
    const TimeFormat format = {.precision = PRECISION_SECONDS};
    g_autofree char *time = time_dup(&format, minute * 60000000LL);
    g_string_append_printf(csv, value % 10 ? "%s,%d\n" : "%s,\n", time, value);
}

GBytes *fixture_save(Fixture *fixture)
{
    g_clear_pointer(&fixture->store, store_close);
    g_autofree char *path = g_build_filename(fixture->directory, STORE_DATABASE_NAME, NULL);
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void file_restore(const Fixture *fixture, const char *ending, GBytes *bytes)
{
    g_autofree char *path = g_strconcat(fixture->directory, "/" STORE_DATABASE_NAME, ending, NULL);
    unlink(path);
    assert_true(!bytes || g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                                   g_bytes_get_size(bytes),
                                                   G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

bool fixture_restore(Fixture *fixture, GBytes *database, GBytes *log)
{
    store_close(fixture->store);
    file_restore(fixture, "", database);
    file_restore(fixture, "-wal", log);
    file_restore(fixture, "-shm", NULL);
    fixture->store = store_open(fixture->directory, false, NULL);
    return fixture->store;
}

Prepared *fixture_prepare(Fixture *fixture, Change change, const char *csv, GError **error)
{
    change.dataset = fixture->dataset;
    if (csv) {
        InputFile *file = g_new0(InputFile, 1);
        file->name = change.input_name = "test.csv";
        file->fd = file_open_scratch(store_scratch_directory(fixture->store), NULL);
        file->size = (int64_t)strlen(csv);
        assert_true(file_write(file->fd, csv, file->size, NULL));
        g_ptr_array_add(inputs, file);
        change.open = change.open ? change.open : input_open;
        change.open_data = file;
    }
    return change_prepare(fixture->store, &change, error);
}

Counts fixture_change(Fixture *fixture, Change change, const char *csv, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Prepared) prepared = fixture_prepare(fixture, change, csv, &cause);
    const Origin origin = {.action = mode_name(change.mode), .source = "test.csv"};
    g_autoptr(LogEntry) entry = prepared ? prepared_publish(prepared, &origin, &cause) : NULL;
    if (csv)
        g_ptr_array_remove_index(inputs, inputs->len - 1);
    if (error)
        error_pass(error, &cause);
    assert_no_error(cause);
    return entry ? entry->counts : (Counts){0};
}

size_t fixture_prune(Fixture *fixture, int64_t keep)
{
    g_autoptr(GError) error = NULL;
    g_auto(Pruning) pruning = {0};
    dataset_prune(fixture->store, fixture->dataset, (PruneRule){.keep = keep, .before = INT64_MAX},
                  &(Origin){0}, &pruning, &error);
    assert_no_error(error);
    assert_no_error(pruning.unfinished);
    return pruning.removed->len;
}

char *fixture_read(Fixture *fixture, int64_t number)
{
    g_autoptr(GError) error = NULL;
    if (!number)
        number = version_resolve(fixture->store, fixture->dataset, "latest", NULL);
    g_autoptr(Snapshot) snapshot = snapshot_open(fixture->store, fixture->dataset, number, &error);
    assert_no_error(error);

    g_autoptr(Source) cursor = cursor_open(snapshot, INTERVAL_ALL, NULL);
    GString *text = g_string_new(NULL);
    csv_print_header(text, cursor->schema);
    Interval times = INTERVAL_NONE;
    for (Block *block; source_next(cursor, &block, &error) && block; block_unref(block)) {
        csv_print_rows(text, cursor->schema, block);
        times =
            interval_join(times, (Interval){block->times[0], block->times[block->rows - 1] + 1});
    }
    assert_no_error(error);
    assert_int_equal(text->len, version_csv_bytes(snapshot->version));
    assert_memory_equal(&times, &snapshot->version->times, sizeof times);
    return g_string_free(text, false);
}
