/* A real store in a temporary directory, and the steps that its tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The project has a fail() of its own. */
#undef fail

#include "store/change/change.h"

typedef struct {
    char *directory;
    Store *store;
    int64_t dataset;
} Fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_setup, fixture_teardown)

/* Seeded by $SERIESFS_SEED, or else always alike. Prints the seed. */
GRand *random_new(void);

/* How many times as long a test should go on: $SERIESFS_EFFORT, or else 1. */
int effort(void);

void assert_no_error(const GError *error);
void assert_store_sound(Store *store);

/* Appends a line of "time,value", at a @minute since 1970. A multiple of ten is left empty. */
void minute_print(GString *csv, int minute, int value);

/* Closes the store, and returns its database. */
GBytes *fixture_save(Fixture *fixture);

/* Replaces the store by @database and its write-ahead @log, if any. False if it does not open. */
bool fixture_restore(Fixture *fixture, GBytes *database, GBytes *log);

/* Reads @csv as the input of @change, by input_open() unless that has another opener. */
Prepared *fixture_prepare(Fixture *fixture, Change change, const char *csv, GError **error);

/* Prepares and publishes. Returns the counts, and sets @error or, if that is NULL, must succeed. */
Counts fixture_change(Fixture *fixture, Change change, const char *csv, GError **error);

/* Keeps the newest @keep versions, and must finish. Returns how many went. */
size_t fixture_prune(Fixture *fixture, int64_t keep);

/* The data.csv of a version, or of the newest if @number is 0. Checks its recorded size. */
char *fixture_read(Fixture *fixture, int64_t number);

#define assert_version(fixture, number, expected)                   \
    do {                                                            \
        g_autofree char *read_back = fixture_read(fixture, number); \
        assert_string_equal(read_back, expected);                   \
    } while (0)
