#include "store/db/memo_age.h"

#include "store/db/query.h"

bool memos_keep_newest(Store *store, int64_t dataset, const char *prefix, int64_t count,
                       GError **error)
{
    g_autofree char *beyond = g_strdup(prefix);
    beyond[strlen(beyond) - 1]++;
    return query_write(store,
                       "DELETE FROM memos WHERE dataset = ?1 AND name IN ("
                       " SELECT name FROM memos WHERE dataset = ?1 AND name >= ?2 AND name < ?3"
                       " ORDER BY instr(value, '@') > 0 DESC, substr(value, instr(value, '@')) DESC"
                       " LIMIT -1 OFFSET ?4)",
                       PARAMS(INT(dataset), TEXT(prefix), TEXT(beyond), INT(count)), error);
}
