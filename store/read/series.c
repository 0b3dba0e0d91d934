/*
 * Numbers a block's series. Panel data repeats them in one order, so the series that followed the
 * previous row's series before is tried first, and the hash table is rarely asked.
 */
#include "store/read/series.h"

#include <xxhash.h>

typedef struct {
    const Block *block;
    const Schema *schema;
    size_t first, end;
    SeriesIndex index;
    uint32_t *slots; /* a series + 1, or 0 */
    size_t slot_mask;
} Indexer;

static int compare_rows(const Indexer *indexer, size_t a, size_t b)
{
    for (size_t i = 0; i < indexer->schema->key_count; i++) {
        const Vector *key = &indexer->block->columns[indexer->schema->keys[i]];
        if (key->values[a] == key->values[b] && key->forms[a] == key->forms[b])
            continue;
        int order = cell_compare(vector_get(key, a), vector_get(key, b));
        if (order)
            return order;
    }
    return 0;
}

uint64_t series_hash(const Block *block, const Schema *schema, size_t row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < schema->key_count; i++) {
        char buffer[CELL_PRINT_MAX];
        Text text = cell_text(vector_get(&block->columns[schema->keys[i]], row), buffer);
        hash = XXH3_64bits_withSeed(text.bytes, text.length, hash);
    }
    return hash;
}

static uint32_t find_or_add(Indexer *indexer, size_t row)
{
    SeriesIndex *index = &indexer->index;
    for (size_t at = series_hash(indexer->block, indexer->schema, row);; at++) {
        uint32_t *slot = &indexer->slots[at & indexer->slot_mask];
        if (!*slot) {
            index->first_row[index->count] = (uint32_t)row;
            *slot = (uint32_t)++index->count;
            return *slot - 1;
        }
        if (!compare_rows(indexer, index->first_row[*slot - 1], row))
            return *slot - 1;
    }
}

static void number_as_they_come(Indexer *indexer)
{
    g_autofree uint32_t *follower = g_new0(uint32_t, indexer->end - indexer->first);
    uint32_t series = find_or_add(indexer, indexer->first);
    for (size_t row = indexer->first + 1; row < indexer->end; row++) {
        if (compare_rows(indexer, indexer->index.first_row[follower[series]], row))
            follower[series] = find_or_add(indexer, row);
        series = follower[series];
        indexer->index.of_row[row] = series;
    }
}

static int compare_first_rows(const void *a, const void *b, void *indexer)
{
    return compare_rows(indexer, *(const uint32_t *)a, *(const uint32_t *)b);
}

static void renumber_by_key(Indexer *indexer)
{
    SeriesIndex *index = &indexer->index;
    qsort_r(index->first_row, index->count, sizeof(uint32_t), compare_first_rows, indexer);

    g_autofree uint32_t *ranks = g_new(uint32_t, index->count);
    for (uint32_t rank = 0; rank < index->count; rank++)
        ranks[index->of_row[index->first_row[rank]]] = rank;
    for (size_t row = indexer->first; row < indexer->end; row++)
        index->of_row[row] = ranks[index->of_row[row]];
}

SeriesIndex series_index(const Block *block, const Schema *schema, size_t first, size_t end)
{
    size_t slot_count = (size_t)2 << g_bit_storage(end - first - 1);
    g_autofree uint32_t *slots = g_new0(uint32_t, slot_count);
    Indexer indexer = {
        .block = block,
        .schema = schema,
        .first = first,
        .end = end,
        .index = {.of_row = g_new0(uint32_t, end), .first_row = g_new(uint32_t, end - first)},
        .slots = slots,
        .slot_mask = slot_count - 1,
    };
    number_as_they_come(&indexer);
    renumber_by_key(&indexer);
    return indexer.index;
}

void series_index_clear(SeriesIndex *index)
{
    g_free(index->of_row);
    g_free(index->first_row);
}
