/* A version's hash is the same in any store, and check finds what does not fit it. */
#include "tests/unit/store_support.h"

#include "store/change/restore.h"
#include "store/db/identity.h"
#include "store/db/query.h"
#include "store/upkeep/check.h"

/* Dated by its number, as the time of a commit is part of its hash. */
static Sha256 commit(Fixture *fixture, int first, int count, int value)
{
    g_autoptr(GString) csv = g_string_new("time,value\n");
    for (int i = 0; i < count; i++)
        minute_print(csv, first + i, value);
    g_autoptr(Prepared) prepared =
        fixture_prepare(fixture, (Change){.mode = MODE_UPDATE}, csv->str, NULL);
    g_autoptr(LogEntry) entry =
        prepared_publish(prepared, &(Origin){.back_dated = true, .at = 1}, NULL);
    g_autoptr(Version) version =
        version_load(fixture->store, fixture->dataset, entry->version, NULL);
    assert_true(sha256_is_set(version->hash));
    return version->hash;
}

/* Enough patches for some to be merged. They end in the same rows whatever @early is. */
static Sha256 history_make(Fixture *fixture, const char *name, int early, bool prunes)
{
    fixture->dataset = dataset_create(fixture->store, name, access_default(), NULL);
    commit(fixture, 0, 20000, 1);
    commit(fixture, 7, 1, early);
    for (int i = 0; i < 12; i++)
        commit(fixture, 7 + i, 1, 5);
    if (prunes)
        fixture_prune(fixture, 2);
    return commit(fixture, 15000, 3, 6);
}

static void a_hash_follows_from_the_history_alone(void **state)
{
    Fixture *fixture = *state;
    Sha256 hash = history_make(fixture, "first", 2, false);
    assert_true(sha256_equal(hash, history_make(fixture, "other ids", 2, false)));
    assert_true(sha256_equal(hash, history_make(fixture, "pruned", 2, true)));
    assert_false(sha256_equal(hash, history_make(fixture, "another past", 3, true)));
    assert_store_sound(fixture->store);
}

static void assert_damage(Fixture *fixture, const char *versions, const char *cause)
{
    g_autoptr(CheckReport) report = store_check(fixture->store);
    assert_int_equal(report->damage->len, 1);
    const Damage *damage = report->damage->pdata[0];
    g_autofree char *found = versions_describe(damage->versions);
    assert_string_equal(found, versions);
    assert_non_null(strstr(damage->cause, cause));
}

/* Its checksum is right, so that only the chain tells. */
static void version_redate(Fixture *fixture, int64_t number)
{
    g_autoptr(Version) version = version_load(fixture->store, fixture->dataset, number, NULL);
    version->committed_at++;
    assert_true(version_amend(fixture->store, version, NULL));
}

static void check_follows_the_links(void **state)
{
    history_make(*state, "first", 2, false);
    version_redate(*state, 4);
    assert_damage(*state, "version 4", "does not match its hash");
}

static void check_starts_from_the_anchor_after_a_prune(void **state)
{
    history_make(*state, "first", 2, true);
    version_redate(*state, 13);
    assert_damage(*state, "version 13", "does not match its hash");
}

static void check_holds_chunks_against_their_names(void **state)
{
    Fixture *fixture = *state;
    commit(fixture, 0, 10, 1);
    assert_true(script_run(fixture->store, "UPDATE names SET name = randomblob(32)", NULL));
    assert_damage(fixture, "no version", "chunk 1 is not the one");
}

static void a_clone_has_its_own_uuid_and_knows_its_origin(void **state)
{
    Fixture *fixture = *state;
    Sha256 hash = commit(fixture, 0, 10, 1);
    commit(fixture, 0, 10, 2);
    log_entry_free(dataset_clone(fixture->store, fixture->dataset, 1, "copy", &(Origin){0}, NULL));
    log_entry_free(
        dataset_clone_again(fixture->store, fixture->dataset, 2, "copy", &(Origin){0}, NULL));
    assert_true(dataset_rename(fixture->store, fixture->dataset, "renamed", NULL));
    g_autoptr(Dataset) copy = dataset_find(fixture->store, "copy", NULL);
    Identity origin, clone;
    assert_true(identity_load(fixture->store, fixture->dataset, &origin, NULL));
    assert_true(identity_load(fixture->store, copy->id, &clone, NULL));
    assert_true(g_uuid_string_is_valid(clone.uuid.text));
    assert_string_not_equal(clone.uuid.text, origin.uuid.text);
    assert_string_equal(clone.origin.uuid.text, origin.uuid.text);
    assert_true(clone.origin.version == 1 && sha256_equal(clone.origin.hash, hash));
    assert_int_equal(origin.origin.version, 0);
    assert_store_sound(fixture->store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_hash_follows_from_the_history_alone),
        STORE_TEST(check_follows_the_links),
        STORE_TEST(check_starts_from_the_anchor_after_a_prune),
        STORE_TEST(check_holds_chunks_against_their_names),
        STORE_TEST(a_clone_has_its_own_uuid_and_knows_its_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
