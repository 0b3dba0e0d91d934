/* What happens between a draft and its publishing, and beside a commit. */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/unit/store_support.h"

#include "store/base/cancel.h"
#include "store/change/configure.h"
#include "store/change/restore.h"
#include "store/change/retract.h"
#include "store/db/query.h"
#include "store/upkeep/prune.h"
#include "store/upkeep/remove.h"

static const Change UPDATE = {.mode = MODE_UPDATE}, REPLACE = {.mode = MODE_REPLACE, .force = true};
static const char FIRST[] = "time,a\n2024-01-01,1\n", SECOND[] = "time,a\n2024-01-01,2\n";

static void prune_to_one(Fixture *fixture)
{
    g_auto(Pruning) pruning = {0};
    assert_true(dataset_prune(fixture->store, fixture->dataset,
                              (PruneRule){.keep = 1, .before = INT64_MAX}, &(Origin){0}, &pruning,
                              NULL));
}

static void assert_refused(Prepared *prepared, const char *words)
{
    g_autoptr(GError) error = NULL;
    assert_null(prepared_publish(prepared, &(Origin){0}, &error));
    assert_non_null(strstr(error->message, words));
}

static void a_retraction_heeds_a_resend_that_came_meanwhile(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    fixture_change(fixture, UPDATE, SECOND, NULL);
    g_autoptr(Prepared) retraction =
        retract_prepare(fixture->store, fixture->dataset, 2, false, NULL);
    fixture_change(fixture, UPDATE, SECOND, NULL);
    assert_refused(retraction, "sent stored values again");
}

static void a_version_is_retracted_once_even_if_that_changes_nothing(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    fixture_change(fixture, UPDATE, SECOND, NULL);
    g_autoptr(Prepared) one = retract_prepare(fixture->store, fixture->dataset, 1, false, NULL);
    g_autoptr(Prepared) other = retract_prepare(fixture->store, fixture->dataset, 1, false, NULL);
    g_autoptr(LogEntry) entry = prepared_publish(one, &(Origin){0}, NULL);
    assert_int_equal(entry->result, RESULT_UNCHANGED);
    assert_refused(other, "already retracted");
}

static void a_revert_names_no_chunk_that_was_pruned_meanwhile(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    fixture_change(fixture, REPLACE, SECOND, NULL);
    g_autoptr(Prepared) revert =
        restore_prepare(fixture->store, fixture->dataset, 1, NULL, true, NULL);
    prune_to_one(fixture);
    assert_refused(revert, "no version 1");
    assert_store_sound(fixture->store);
}

static void a_clone_names_no_chunk_that_was_removed_meanwhile(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    g_autoptr(Prepared) clone =
        restore_prepare(fixture->store, fixture->dataset, 1, "copy", false, NULL);
    assert_true(dataset_remove(fixture->store, fixture->dataset, NULL, NULL));
    assert_refused(clone, "has been removed");
    assert_store_sound(fixture->store);
}

/* Or a collection that found its garbage earlier would delete the new chunk. */
static void the_id_of_a_deleted_chunk_is_not_used_again(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    assert_true(dataset_remove(fixture->store, fixture->dataset, NULL, NULL));
    fixture->dataset = dataset_create(fixture->store, "next", access_default(), NULL);
    fixture_change(fixture, UPDATE, FIRST, NULL);
    int64_t id;
    assert_true(
        query_value(fixture->store, "SELECT id FROM chunks WHERE length(bytes)", NULL, &id, NULL));
    assert_int_equal(id, 2);
}

static void settings_apply_to_rows_that_came_meanwhile(void **state)
{
    Fixture *fixture = *state;
    fixture_change(fixture, UPDATE, FIRST, NULL);
    g_autoptr(Settings) settings = settings_new();
    assert_true(settings_set(settings, "missing", "1", NULL));
    g_autoptr(Prepared) saved = configure_prepare(fixture->store, fixture->dataset, settings, NULL);
    fixture_change(fixture, UPDATE, "time,a\n2024-01-02,1\n", NULL);
    log_entry_free(prepared_publish(saved, &(Origin){0}, NULL));
    assert_version(fixture, 3, "time,a\n2024-01-01,\n2024-01-02,\n");
}

static void waiting_for_the_lock_can_be_cancelled(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(Prepared) prepared = fixture_prepare(fixture, UPDATE, FIRST, NULL);
    g_autofree char *path = g_build_filename(fixture->directory, "write.lock", NULL);
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    assert_int_equal(flock(lock, LOCK_EX), 0);
    g_autoptr(Cancel) token = cancel_new();
    cancel_request(token);
    cancel_adopt(token);
    g_autoptr(GError) error = NULL;
    assert_null(prepared_publish(prepared, &(Origin){0}, &error));
    cancel_adopt(NULL);
    close(lock);
    assert_true(error_is(error, ERROR_CANCELLED));
}

static int sleeps;

static int sleep_count(G_GNUC_UNUSED sqlite3_vfs *vfs, int micros)
{
    sleeps++;
    return micros;
}

static void no_commit_waits_for_a_long_read(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(Store) other = store_open(fixture->directory, false, NULL);
    g_autoptr(Txn) reading = txn_begin_read(other, NULL);
    g_autoptr(Dataset) seen = dataset_load(other, fixture->dataset, NULL);

    static sqlite3_vfs counting;
    counting = *sqlite3_vfs_find(NULL);
    counting.zName = "counting";
    counting.xSleep = sleep_count;
    sqlite3_vfs_register(&counting, true);
    store_close(fixture->store);
    fixture->store = store_open(fixture->directory, false, NULL);
    for (int i = 0; i < 200; i++) {
        g_autoptr(GString) csv = g_string_new("time,value\n");
        minute_print(csv, i, 1);
        fixture_change(fixture, UPDATE, csv->str, NULL);
        store_checkpoint(fixture->store);
    }
    sqlite3_vfs_unregister(&counting);
    assert_int_equal(sleeps, 0);
    assert_false(pool_truncate_log(store_pool(fixture->store)));
    g_clear_pointer(&reading, txn_end);
    assert_true(pool_truncate_log(store_pool(fixture->store)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_retraction_heeds_a_resend_that_came_meanwhile),
        STORE_TEST(a_version_is_retracted_once_even_if_that_changes_nothing),
        STORE_TEST(a_revert_names_no_chunk_that_was_pruned_meanwhile),
        STORE_TEST(a_clone_names_no_chunk_that_was_removed_meanwhile),
        STORE_TEST(the_id_of_a_deleted_chunk_is_not_used_again),
        STORE_TEST(settings_apply_to_rows_that_came_meanwhile),
        STORE_TEST(waiting_for_the_lock_can_be_cancelled),
        STORE_TEST(no_commit_waits_for_a_long_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
