/* Tells from a range of series alone that none of its rows can meet some conditions. */
#pragma once

#include "store/select/filter.h"
#include "store/select/snapshot.h"

typedef struct {
    size_t count;
    struct {
        size_t key;        /* its place among the keys */
        GPtrArray *values; /* of GBytes; any of them will do */
    } wanted[LIMIT_KEY_COLUMNS];
} SeriesTest;

/* Goes by those of @conditions, which may be NULL, that name a key of @schema. */
SeriesTest series_test_of(const GArray *conditions, const Schema *schema);
void series_test_clear(SeriesTest *test);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesTest, series_test_clear)

bool series_test_may_pass(const SeriesTest *test, SeriesRange range);

/* @snapshot without the segments in which no row can meet @conditions. NULL if that is. */
Snapshot *snapshot_where(const Snapshot *snapshot, const GArray *conditions);
