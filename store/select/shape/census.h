/* Which series some rows have, and how many rows each. Immutable, and counted by reference. */
#pragma once

#include "store/table/source.h"

typedef struct {
    GBytes *key;  /* as series_key() gives it */
    uint32_t row; /* of the census's names */
    int64_t rows;
    Interval times;
} Tally;

/* Series are numbered from 0, in the order of their keys. Without keys, all rows are one. */
typedef struct {
    Schema *schema;      /* of the rows */
    Block *names;        /* one row of each series, in the order in which they came */
    GArray *tallies;     /* of Tally, by number */
    GHashTable *numbers; /* from a key to its number + 1 */
    int64_t moments; /* distinct times, and again for each repeat of a key; may count a few twice */
} Census;

/*
 * Is lent each block once it is counted, and may refuse the @census so far. @series has the `row`
 * of each row's Tally, and may be overwritten.
 */
typedef bool (*CensusVisit)(const Block *block, uint32_t *series, const Census *census, void *data,
                            GError **error);

/* Takes over @rows, which are in key order. @visit may be NULL. */
Census *census_take(Source *rows, CensusVisit visit, void *data, GError **error);

Census *census_ref(const Census *census);
void census_unref(Census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Census, census_unref)

static inline const Tally *census_tally(const Census *census, size_t number)
{
    return &g_array_index(census->tallies, Tally, number);
}

/* The value that a series has in the key at this place among the keys. */
static inline Cell census_name(const Census *census, size_t number, size_t key)
{
    return vector_get(&census->names->columns[census->schema->keys[key]],
                      census_tally(census, number)->row);
}

/* For g_free(): the number of each row's series. @block has rows, and all were counted. */
uint32_t *census_number_rows(const Census *census, const Schema *schema, const Block *block);
