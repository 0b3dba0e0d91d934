/* After a prune, the chunks hold the very texts that the kept versions show. */
#include "tests/unit/store_support.h"

#include "store/change/restore.h"
#include "store/db/query.h"
#include "store/db/state.h"
#include "store/db/tag.h"
#include "store/select/snapshot.h"
#include "store/upkeep/remove.h"
#include "tests/unit/faulty_disk.h"

enum {
    KEYS = 300
};

static void table_send(Fixture *fixture, Mode mode, const char *csv)
{
    Change change = {
        .mode = mode, .force = true, .overrides = (char *[]){"time=none", "keys=id", NULL}};
    fixture_change(fixture, change, csv, NULL);
}

/* Each cell names the @round that wrote it, and so is like no other. */
static void rows_send(Fixture *fixture, Mode mode, int first, int count, int round)
{
    g_autoptr(GString) csv = g_string_new(mode == MODE_DELETE ? "id\n" : "id,a,b\n");
    for (int i = first; i < first + count; i++) {
        g_string_append_printf(csv, "k%03d", i);
        if (mode != MODE_DELETE)
            g_string_append_printf(csv, ",a%d_%d,b%d_%d", i, round, i, round);
        g_string_append_c(csv, '\n');
    }
    table_send(fixture, mode, csv->str);
}

static void last_column_drop(Fixture *fixture)
{
    g_autofree char *csv = fixture_read(fixture, 0);
    g_autoptr(GRegex) last = g_regex_new("^([^,]*,[^,\\n]*),.*$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *fewer = g_regex_replace(last, csv, -1, 0, "\\1", 0, NULL);
    table_send(fixture, MODE_REPLACE, fewer);
}

static GHashTable *texts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void texts_add(GHashTable *texts, const Block *block)
{
    assert_non_null(block);
    for (size_t column = 0; column < block->count; column++) {
        for (size_t row = 0; row < block->rows; row++) {
            Cell cell = vector_get(&block->columns[column], row);
            if (cell.form == FORM_TEXT)
                g_hash_table_add(texts, g_strndup(cell.text, cell.length));
        }
    }
}

typedef struct {
    Store *store;
    Schema *view;
    GHashTable *texts;
} Search;

static bool state_search(const StoredState *state, void *data, GError **error)
{
    const Search *search = data;
    for (size_t i = 0; i < state->segment->layer_count; i++) {
        g_autoptr(Block) block = layer_read(search->store, &state->segment->layers[i],
                                            (StateKey){0}, search->view, NULL, error);
        texts_add(search->texts, block);
    }
    return true;
}

/* Of any column, whatever lies on top. */
static GHashTable *texts_stored(Store *store)
{
    g_autoptr(Schema) view = schema_new(NULL, (TimeFormat){0});
    for (uint32_t id = 1; id < 40; id++)
        schema_add(view, &(Column){.name = "", .id = id});
    Search search = {store, view, texts_new()};
    assert_true(states_each(store, 0, state_search, &search, NULL));
    return search.texts;
}

/* Adds what the kept versions show to @texts, and holds each against what it first read as. */
static void versions_read(Fixture fixture, GHashTable *contents, GHashTable *texts)
{
    g_autoptr(GArray) numbers = version_list(fixture.store, fixture.dataset, NULL);
    for (size_t i = 0; i < numbers->len; i++) {
        int64_t number = g_array_index(numbers, int64_t, i);
        void *key = GSIZE_TO_POINTER(fixture.dataset << 32 | number);
        char *csv = fixture_read(&fixture, number);
        assert_string_equal(csv, g_hash_table_lookup(contents, key) ?: csv);
        g_hash_table_insert(contents, key, csv);
        g_auto(GStrv) cells = g_strsplit_set(csv, ",\n", -1);
        for (char **cell = cells; *cell; cell++)
            g_hash_table_add(texts, g_strdup(*cell));
    }
}

static void assert_all_is_shown(Store *store, GHashTable *shown)
{
    g_autoptr(GHashTable) stored = texts_stored(store);
    GHashTableIter texts;
    g_hash_table_iter_init(&texts, stored);
    for (void *text; g_hash_table_iter_next(&texts, &text, NULL);)
        assert_string_equal(text, g_hash_table_contains(shown, text) ? text : "(not shown)");
}

static void change_at_random(Fixture *fixture, GRand *random, int round)
{
    g_autoptr(GArray) numbers = version_list(fixture->store, fixture->dataset, NULL);
    int64_t number = g_array_index(numbers, int64_t, g_rand_int_range(random, 0, numbers->len));
    int kind = g_rand_int_range(random, 0, 14);
    if (kind == 0) {
        log_entry_free(
            dataset_revert(fixture->store, fixture->dataset, number, &(Origin){0}, NULL));
    } else if (kind == 1) {
        last_column_drop(fixture);
    } else if (kind == 2) {
        tag_remove(fixture->store, fixture->dataset, "kept", NULL, NULL);
        tag_create(fixture->store, fixture->dataset, "kept", number, NULL, NULL);
    } else {
        rows_send(fixture, kind < 7 ? MODE_DELETE : MODE_MERGE, g_rand_int_range(random, 0, 25),
                  g_rand_int_range(random, 1, 5), round);
    }
}

static Fixture fixture_clone(const Fixture *fixture, const char *name)
{
    int64_t number = version_resolve(fixture->store, fixture->dataset, "latest", NULL);
    log_entry_free(
        dataset_clone(fixture->store, fixture->dataset, number, name, &(Origin){0}, NULL));
    g_autoptr(Dataset) clone = dataset_find(fixture->store, name, NULL);
    return (Fixture){fixture->directory, fixture->store, clone->id};
}

static void random_histories_keep_only_what_shows(void **state)
{
    g_autoptr(GRand) random = random_new();
    g_autoptr(GHashTable) contents = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Fixture both[2] = {*(Fixture *)*state};
    Store *store = both->store;
    rows_send(both, MODE_UPDATE, 0, KEYS, 0);
    both[1] = fixture_clone(both, "clone");
    for (int round = 1; round <= 60 * effort(); round++) {
        Fixture *one = &both[g_rand_boolean(random)], *other = &both[one == both];
        for (int i = g_rand_int_range(random, 1, 6); i > 0; i--)
            change_at_random(one, random, 10 * round + i);
        g_autoptr(GHashTable) shown = texts_new();
        versions_read(*one, contents, shown);
        g_hash_table_remove_all(shown);
        if (round % 10) {
            fixture_prune(one, g_rand_int_range(random, 1, 4));
        } else {
            g_autoptr(GError) unfinished = NULL;
            g_autofree char *name = g_strdup_printf("clone %d", round);
            assert_true(dataset_remove(store, one->dataset, &unfinished, NULL));
            assert_no_error(unfinished);
            *one = fixture_clone(other, name);
        }
        versions_read(both[0], contents, shown);
        versions_read(both[1], contents, shown);
        assert_all_is_shown(store, shown);
        assert_store_sound(store);
    }
}

static void leak_and_mend(Fixture *fixture)
{
    rows_send(fixture, MODE_UPDATE, 0, KEYS, 0);
    rows_send(fixture, MODE_UPDATE, 5, 1, 1);
    rows_send(fixture, MODE_DELETE, 9, 1, 0);
}

static Block *snapshot_read(const Snapshot *snapshot, GError **error)
{
    return segment_read(snapshot->store, snapshot->segments->pdata[0], snapshot->version->schema,
                        NULL, error);
}

static void open_versions_read_as_before_or_not_at_all(void **state)
{
    Fixture *fixture = *state;
    leak_and_mend(fixture);
    g_autofree char *expected = fixture_read(fixture, 3);
    g_autoptr(Store) other = store_open(fixture->directory, false, NULL);
    g_autoptr(Snapshot) pruned = snapshot_open(other, fixture->dataset, 1, NULL);
    g_autoptr(Snapshot) kept = snapshot_open(other, fixture->dataset, 3, NULL);
    fixture_prune(fixture, 1);

    g_autoptr(Block) rows = snapshot_read(kept, NULL);
    assert_int_equal(rows->rows, KEYS - 1);
    assert_version(&((Fixture){fixture->directory, other, fixture->dataset}), 3, expected);
    g_autoptr(GError) error = NULL;
    assert_null(snapshot_read(pruned, &error));
    assert_non_null(strstr(error->message, "pruned"));
}

static void a_draft_is_published_over_rewritten_chunks(void **state)
{
    Fixture *fixture = *state;
    leak_and_mend(fixture);
    g_autoptr(Prepared) prepared =
        fixture_prepare(fixture, (Change){.mode = MODE_UPDATE}, "id,a,b\nk009,back,again\n", NULL);
    fixture_prune(fixture, 1);
    log_entry_free(prepared_publish(prepared, &(Origin){0}, NULL));
    g_autofree char *csv = fixture_read(fixture, 4);
    assert_non_null(strstr(csv, "k005,a5_1,b5_1\nk006,a6_0,b6_0\n"));
    assert_non_null(strstr(csv, "k008,a8_0,b8_0\nk009,back,again\nk010,"));
    assert_store_sound(fixture->store);
}

typedef struct {
    char *database, *log;
    GRand *random;
    GPtrArray *files; /* for each cut, the database and its log */
} Cuts;

static void power_cut(void *data)
{
    Cuts *cuts = data;
    UnsyncedFate fate = g_rand_int_range(cuts->random, UNSYNCED_LOST, UNSYNCED_TORN + 1);
    g_ptr_array_add(cuts->files, disk_after_power_cut(cuts->database, fate, cuts->random));
    g_ptr_array_add(cuts->files, disk_after_power_cut(cuts->log, fate, cuts->random));
}

static void the_next_prune_finishes_after_any_power_cut(void **state)
{
    Fixture *fixture = *state;
    leak_and_mend(fixture);
    g_autofree char *expected = fixture_read(fixture, 3);
    g_autoptr(GBytes) saved = fixture_save(fixture);
    g_autofree char *database = g_build_filename(fixture->directory, STORE_DATABASE_NAME, NULL);
    g_autofree char *log = g_strconcat(database, "-wal", NULL);
    g_autoptr(GRand) random = random_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    disk_install();
    assert_true(fixture_restore(fixture, saved, NULL));
    Cuts cuts = {database, log, random, files};
    disk_watch(power_cut, &cuts);
    fixture_prune(fixture, 1);
    disk_watch(NULL, NULL);
    g_clear_pointer(&fixture->store, store_close);
    disk_remove();

    for (size_t i = 0; i < files->len; i += 2) {
        assert_true(fixture_restore(fixture, files->pdata[i], files->pdata[i + 1]));
        assert_version(fixture, 3, expected);
        assert_store_sound(fixture->store);
        fixture_prune(fixture, 1);
        g_autoptr(GHashTable) stored = texts_stored(fixture->store);
        assert_int_equal(g_hash_table_size(stored), 3 * (KEYS - 1));
    }
    assert_true(files->len > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(random_histories_keep_only_what_shows),
        STORE_TEST(open_versions_read_as_before_or_not_at_all),
        STORE_TEST(a_draft_is_published_over_rewritten_chunks),
        STORE_TEST(the_next_prune_finishes_after_any_power_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
