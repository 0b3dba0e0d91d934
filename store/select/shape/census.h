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
    Schema *schema; /* of the names: only the keys */
    Block *names;
    GArray *tallies;     /* of Tally, by number */
    GHashTable *numbers; /* from a key to its number + 1 */
    int64_t moments; /* distinct times, and again for each repeat of a key; may count a few twice */
} Census;

/* Refuses a census that has grown too large, before it is complete. */
typedef bool (*CensusCheck)(const Census *census, const void *data, GError **error);

/* Takes over @rows, which are in key order and have only their keys. @check may be NULL. */
Census *census_take(Source *rows, CensusCheck check, const void *data, GError **error);

/* Is lent each block, and for each of its rows the `row` of that series' Tally. It may change
 * those. */
typedef bool (*CensusVisit)(const Block *block, uint32_t *series, const Census *census, void *data,
                            GError **error);

/* The same, for a reader that needs the rows too. They may have more than their keys. */
Census *census_take_visiting(Source *rows, CensusVisit visit, void *data, GError **error);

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
