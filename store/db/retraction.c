#include "store/db/retraction.h"

#include "store/db/query.h"

GHashTable *retraction_list(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GHashTable) roles = g_hash_table_new(NULL, NULL);
    g_auto(Query) query =
        query_start(store,
                    "SELECT version, made, verified(checksum, ?1, version, made, head)"
                    " FROM retractions WHERE dataset = ?1",
                    PARAMS(INT(dataset)));
    while (query_step(&query)) {
        g_hash_table_insert(roles, GSIZE_TO_POINTER(query_int(&query, 0)),
                            GINT_TO_POINTER(VERSION_RETRACTED));
        if (query_int(&query, 1))
            g_hash_table_insert(roles, GSIZE_TO_POINTER(query_int(&query, 1)),
                                GINT_TO_POINTER(VERSION_RETRACTS));
    }
    return query_check(&query, error) ? g_steal_pointer(&roles) : NULL;
}

bool retraction_across(Store *store, int64_t dataset, int64_t before, int64_t last,
                       int64_t *retracted, GError **error)
{
    return query_value(store,
                       "SELECT version FROM retractions WHERE dataset = ?1 AND iif(version > ?2,"
                       " version <= ?3 AND head > ?3, made > ?2 AND made <= ?3)",
                       PARAMS(INT(dataset), INT(before), INT(last)), retracted, error);
}

bool retraction_insert(Store *store, int64_t dataset, int64_t version, int64_t made, GError **error)
{
    return query_write(store,
                       "INSERT INTO retractions (dataset, version, made, head, checksum)"
                       " SELECT ?1, ?2, ?3, head, checksum(?1, ?2, ?3, head)"
                       " FROM datasets WHERE id = ?1",
                       PARAMS(INT(dataset), INT(version), INT(made)), error);
}
