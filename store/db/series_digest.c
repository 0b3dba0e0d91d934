#include "store/db/series_digest.h"

#include "store/db/query.h"
#include "store/table/hash.h"

uint64_t series_digest(const Schema *schema, const Block *block)
{
    if (!schema->key_count || !block->rows)
        return 0;
    /* Other columns may have the same values, and become the keys later. */
    uint64_t digest = 0;
    for (size_t key = 0; key < schema->key_count; key++)
        digest = word_hash(digest + schema->columns[schema->keys[key]].id);

    size_t mask = ((size_t)2 << g_bit_storage(block->rows - 1)) - 1;
    g_autofree uint64_t *seen = g_new0(uint64_t, mask + 1);
    for (size_t row = 0; row < block->rows; row++) {
        uint64_t hash = row_hash(block, row, schema->keys, schema->key_count) ?: 1;
        size_t slot = hash & mask;
        while (seen[slot] && seen[slot] != hash)
            slot = (slot + 1) & mask;
        if (!seen[slot])
            digest += XXH3_64bits(&(uint64_t){GUINT64_TO_LE(hash)}, sizeof hash);
        seen[slot] = hash;
    }
    return digest;
}

bool series_digest_store(Store *store, int64_t chunk, uint64_t digest, GError **error)
{
    return !digest || query_write(store, "UPDATE names SET series = ? WHERE chunk = ?",
                                  PARAMS(INT(digest), INT(chunk)), error);
}

bool series_digests_load(Store *store, const int64_t *chunks, size_t count, uint64_t *digests,
                         GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    if (!txn)
        return false;
    g_auto(Query) query = query_start(store, "SELECT series FROM names WHERE chunk = ?", NULL);
    for (size_t i = 0; i < count; i++) {
        query_restart(&query, PARAMS(INT(chunks[i])));
        digests[i] = query_step(&query) ? (uint64_t)query_int(&query, 0) : 0;
    }
    return query_check(&query, error);
}
