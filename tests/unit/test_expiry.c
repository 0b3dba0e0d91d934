/* Dropped files and their receipts stay as long as the manual says. The tests set the time. */
#include "tests/unit/store_support.h"

#include <fcntl.h>

#include "fs/drop/drops.h"
#include "store/change/receipt.h"

static const char ROWS[] = "time,value\n2024-01-01,1\n";

typedef struct {
    Fixture *fixture;
    Tree *tree;
    Drops *drops;
    Node *updates;
} Folder;

static Folder folder_open(Fixture *fixture)
{
    Tree *tree = tree_new(fixture->store);
    g_autoptr(Dataset) dataset = dataset_load(fixture->store, fixture->dataset, NULL);
    g_autofree char *path = g_strconcat(dataset->name, "/updates", NULL);
    return (Folder){fixture, tree, drops_new(tree), tree_resolve(tree, path, NULL)};
}

static void folder_close(Folder *folder)
{
    drops_retire_all(folder->drops);
    drops_free(folder->drops);
    node_unref(folder->updates);
    tree_free(folder->tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folder, folder_close)

static void expect_written(G_GNUC_UNUSED const Write *write, const GError *error)
{
    assert_no_error(error);
}

static DropHandle *start_saving(const Folder *folder, const char *name)
{
    DropHandle *handle =
        drops_create(folder->drops, (DropPlace){folder->updates, name}, O_WRONLY, 0, NULL);
    assert_non_null(handle);
    drop_write(handle, (Write){0, ROWS, strlen(ROWS), expect_written, NULL});
    return handle;
}

static bool is_there_after(const Folder *folder, const char *name, int64_t seconds)
{
    drops_expire(folder->drops, g_get_monotonic_time() + seconds * G_USEC_PER_SEC);
    g_autoptr(Drop) drop = drops_find(folder->drops, (DropPlace){folder->updates, name});
    return drop != NULL;
}

static bool is_rejected(const Folder *folder, const char *name)
{
    g_autofree char *directory =
        store_rejected_directory(folder->fixture->store, folder->fixture->dataset);
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void a_committed_file_lingers_for_ten_minutes(void **state)
{
    g_auto(Folder) folder = folder_open(*state);
    drop_release(start_saving(&folder, "x.csv"));
    assert_true(is_there_after(&folder, "x.csv", 540));
    assert_false(is_there_after(&folder, "x.csv", 600));
    assert_false(is_rejected(&folder, "x.csv"));
    assert_version(folder.fixture, 0, ROWS);
}

static void scratch_is_rejected_after_an_hour_and_litter_deleted(void **state)
{
    g_auto(Folder) folder = folder_open(*state);
    drop_release(start_saving(&folder, "x.part"));
    drop_release(start_saving(&folder, ".DS_Store"));
    assert_true(is_there_after(&folder, "x.part", 3540));
    assert_false(is_rejected(&folder, "x.part.error.txt"));
    assert_false(is_there_after(&folder, "x.part", 3600));
    assert_true(is_rejected(&folder, "x.part"));
    assert_false(is_there_after(&folder, ".DS_Store", 3600));
    assert_false(is_rejected(&folder, ".DS_Store"));
}

static void an_open_file_never_expires(void **state)
{
    g_auto(Folder) folder = folder_open(*state);
    DropHandle *handle = start_saving(&folder, "x.csv");
    assert_true(is_there_after(&folder, "x.csv", 86400));
    drop_release(handle);
    assert_version(folder.fixture, 0, ROWS);
}

static bool has_receipt(const Fixture *fixture, const char *file_name)
{
    g_autofree char *name = receipt_name(&(Change){.input_name = file_name});
    Receipt receipt;
    assert_true(receipt_load(fixture->store, fixture->dataset, name, &receipt, NULL));
    return receipt.bytes.size;
}

static void only_the_newest_receipts_are_kept(void **state)
{
    Fixture *fixture = *state;
    g_auto(Folder) folder = folder_open(fixture);
    const char *const names[] = {"b.csv", "c.csv", "a.csv", "b.csv"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        drop_release(start_saving(&folder, names[i]));
    assert_true(memo_set(fixture->store, fixture->dataset, "pull", "kept", NULL));
    assert_true(receipts_trim(fixture->store, fixture->dataset, 2, NULL));

    assert_true(has_receipt(fixture, "a.csv") && has_receipt(fixture, "b.csv"));
    assert_false(has_receipt(fixture, "c.csv"));
    g_autofree char *other = NULL;
    assert_true(memo_get(fixture->store, fixture->dataset, "pull", &other, NULL));
    assert_string_equal(other, "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_committed_file_lingers_for_ten_minutes),
        STORE_TEST(scratch_is_rejected_after_an_hour_and_litter_deleted),
        STORE_TEST(an_open_file_never_expires),
        STORE_TEST(only_the_newest_receipts_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
