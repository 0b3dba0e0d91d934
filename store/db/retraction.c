#include "store/db/retraction.h"

#include "store/db/query.h"

GArray *retraction_records(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(RetractionRecord));
    g_auto(Query) query =
        query_start(store,
                    "SELECT version, made, head, verified(checksum, ?1, version, made, head)"
                    " FROM retractions WHERE dataset = ?1",
                    PARAMS(INT(dataset)));
    while (query_step(&query)) {
        RetractionRecord record = {query_int(&query, 0), query_int(&query, 1),
                                   query_int(&query, 2)};
        g_array_append_val(records, record);
    }
    return query_check(&query, error) ? g_steal_pointer(&records) : NULL;
}

GHashTable *retraction_list(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(GArray) records = retraction_records(store, dataset, error);
    GHashTable *roles = records ? g_hash_table_new(NULL, NULL) : NULL;
    for (size_t i = 0; roles && i < records->len; i++) {
        RetractionRecord record = g_array_index(records, RetractionRecord, i);
        g_hash_table_insert(roles, GSIZE_TO_POINTER(record.version),
                            GINT_TO_POINTER(VERSION_RETRACTED));
        if (record.made)
            g_hash_table_insert(roles, GSIZE_TO_POINTER(record.made),
                                GINT_TO_POINTER(VERSION_RETRACTS));
    }
    return roles;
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

bool retraction_adopt(Store *store, int64_t dataset, RetractionRecord record, GError **error)
{
    return query_write(
        store,
        "REPLACE INTO retractions (dataset, version, made, head, checksum)"
        " VALUES (?1, ?2, ?3, ?4, checksum(?1, ?2, ?3, ?4))",
        PARAMS(INT(dataset), INT(record.version), INT(record.made), INT(record.head)), error);
}
