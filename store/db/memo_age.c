#include "store/db/memo_age.h"

#include "store/db/query.h"

/* The least name after the family: "drop0" for "drop/". */
static char *prefix_beyond(const char *prefix)
{
    char *beyond = g_strdup(prefix);
    beyond[strlen(beyond) - 1]++;
    return beyond;
}

bool memos_load(Store *store, int64_t dataset, const char *prefix, GHashTable *memos,
                GError **error)
{
    return memos_load_lacking(store, dataset, prefix, "", memos, error);
}

bool memos_load_lacking(Store *store, int64_t dataset, const char *prefix, const char *part,
                        GHashTable *memos, GError **error)
{
    g_autofree char *beyond = prefix_beyond(prefix);
    g_auto(Query) query = query_start(store,
                                      "SELECT name, value, verified(checksum, ?1, name, value)"
                                      " FROM memos WHERE dataset = ?1 AND name >= ?2 AND name < ?3"
                                      " AND (?4 = '' OR NOT instr(value, ?4))",
                                      PARAMS(INT(dataset), TEXT(prefix), TEXT(beyond), TEXT(part)));
    while (query_step(&query))
        g_hash_table_insert(memos, g_strdup(query_text(&query, 0)),
                            g_strdup(query_text(&query, 1)));
    return query_check(&query, error);
}

#define ALL_BUT_NEWEST                                                            \
    " WHERE dataset = ?1 AND name IN ("                                           \
    " SELECT name FROM memos WHERE dataset = ?1 AND name >= ?2 AND name < ?3"     \
    " ORDER BY instr(value, '@') > 0 DESC, substr(value, instr(value, '@')) DESC" \
    " LIMIT -1 OFFSET ?4)"

bool memos_keep_newest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                       GError **error)
{
    g_autofree char *beyond = prefix_beyond(prefix);
    return query_write(store, "DELETE FROM memos" ALL_BUT_NEWEST,
                       PARAMS(INT(dataset), TEXT(prefix), TEXT(beyond), INT(count)), error);
}

bool memos_empty_oldest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                        GError **error)
{
    g_autofree char *beyond = prefix_beyond(prefix);
    return query_write(store, MEMOS_EMPTY ALL_BUT_NEWEST " AND value != ''",
                       PARAMS(INT(dataset), TEXT(prefix), TEXT(beyond), INT(count)), error);
}
