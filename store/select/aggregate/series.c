/*
 * Numbers a block's series. In a decoded block, equal keys mostly share their bytes. So a row is
 * first looked up by how its cells are held, and their text is rarely hashed or compared.
 */
#include "store/select/aggregate/series.h"

#include <xxhash.h>

#include "store/table/hash.h"

enum {
    MEMO_BITS = 12
};

typedef struct {
    const Block *block;
    const Schema *schema;
    size_t first, end, most;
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
    const Schema *schema = indexer->schema;
    size_t key_count = schema->key_count, first = indexer->first, end = indexer->end;
    Vector keys[LIMIT_KEY_COLUMNS];
    for (size_t i = 0; i < key_count; i++)
        keys[i] = indexer->block->columns[schema->keys[i]];

    uint32_t *of_row = indexer->index.of_row, memo[1 << MEMO_BITS] = {0}; /* rows after @first */
    of_row[first] = find_or_add(indexer, first);
    for (size_t row = first + 1; row < end && indexer->index.count <= indexer->most; row++) {
        uint64_t hash = 0;
        for (size_t i = 0; i < key_count; i++)
            hash = word_hash(hash + (uint64_t)keys[i].values[row]);
        uint32_t *slot = &memo[hash % G_N_ELEMENTS(memo)];
        size_t twin = first + *slot;
        bool alike = true;
        for (size_t i = 0; i < key_count; i++)
            alike &= keys[i].values[row] == keys[i].values[twin] &&
                     keys[i].forms[row] == keys[i].forms[twin];
        of_row[row] = alike ? of_row[twin] : find_or_add(indexer, row);
        if (!alike)
            *slot = (uint32_t)(row - first);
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

SeriesIndex series_index_few(const Block *block, const Schema *schema, size_t first, size_t end,
                             size_t most)
{
    size_t slot_count = (size_t)2 << g_bit_storage(most);
    g_autofree uint32_t *slots = g_new0(uint32_t, slot_count);
    Indexer indexer = {
        .block = block,
        .schema = schema,
        .first = first,
        .end = end,
        .most = most,
        .index = {.of_row = g_new0(uint32_t, end), .first_row = g_new(uint32_t, end - first)},
        .slots = slots,
        .slot_mask = slot_count - 1,
    };
    number_as_they_come(&indexer);
    if (indexer.index.count > most)
        indexer.index.count = 0;
    else
        renumber_by_key(&indexer);
    return indexer.index;
}

void series_index_clear(SeriesIndex *index)
{
    g_free(index->of_row);
    g_free(index->first_row);
}
