/* A real store in a temporary directory, and the steps that its tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
/* The project has a fail() of its own. */
#undef fail

#include "store/write/change.h"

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

void assert_no_error(const GError *error);

/* Reads @csv as an input of @change, whose dataset and input it sets. Ends with prepared_free(). */
Prepared *fixture_prepare(Fixture *fixture, Change change, const char *csv, GError **error);

/* Prepares and publishes. Returns the counts, and sets @error or, if that is NULL, must succeed. */
Counts fixture_change(Fixture *fixture, Change change, const char *csv, GError **error);

/* The data.csv of a version, or of the newest if @number is 0. Checks its recorded size. */
char *fixture_read(Fixture *fixture, int64_t number);

#define assert_version(fixture, number, expected)                   \
    do {                                                            \
        g_autofree char *read_back = fixture_read(fixture, number); \
        assert_string_equal(read_back, expected);                   \
    } while (0)
