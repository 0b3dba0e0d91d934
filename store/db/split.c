#include "store/db/split.h"

#include "store/db/identity.h"
#include "store/db/memo_names.h"
#include "store/db/query.h"

Version *version_load_any(Store *store, int64_t dataset, int64_t number, GError **error)
{
    g_auto(Query) query =
        query_start(store,
                    "SELECT committed_at, hash, verified(checksum, ?1, ?2, " PRUNED_VALUES
                    ") FROM pruned WHERE dataset = ?1 AND number = ?2",
                    PARAMS(INT(dataset), INT(number)));
    if (!query_step(&query))
        return query_check(&query, error) ? version_load(store, dataset, number, error) : NULL;
    Version pruned = {dataset, number, query_int(&query, 0), .hash = query_hash(&query, 1)};
    return g_memdup2(&pruned, sizeof pruned);
}

#define LOG_BEFORE "id, at, user, action, source, message"
#define LOG_AFTER "added, changed, removed, unchanged, discarded, resent_from, resent_to, spool"

/* An entry whose version went to the branch says so instead. */
#define LOG_MOVED                                                                                \
    "iif(version > ?3, notes || iif(notes = '', '', '; ') || 'moved by sync to ' || ?4, notes)," \
    " iif(version > ?3, 1, result), iif(version > ?3, 0, version)"

/* From the dataset ?1 to ?2, up to version ?3. No damaged record gets a sound checksum. */
static const char *const COPIES[] = {
    "INSERT INTO states SELECT ?2, start, age, body FROM states WHERE dataset = ?1 AND age >= -?3",
    "INSERT INTO pruned (dataset, number, committed_at, hash, checksum)"
    " SELECT ?2, number, committed_at, hash, checksum(?2, number, " PRUNED_VALUES ") FROM pruned"
    " WHERE dataset = ?1 AND number <= ?3 AND verified(checksum, ?1, number, " PRUNED_VALUES ")",
    "INSERT INTO tags SELECT ?2, name, version, checksum(?2, name, version) FROM tags"
    " WHERE dataset = ?1 AND version <= ?3 AND verified(checksum, ?1, name, version)",
    "INSERT INTO retractions SELECT ?2, version, made, head, checksum(?2, version, made, head)"
    " FROM retractions WHERE dataset = ?1 AND head <= ?3"
    " AND verified(checksum, ?1, version, made, head)",
};

#define IS_LATER_MERGE MEMO_IS(MERGED_MEMOS) " AND " MEMO_NUMBER(MERGED_MEMOS) " > ?3"
#define IS_RESENT MEMO_IS(RESENT_MEMOS)

/* But for those of the versions and log entries that are left behind. */
static bool memos_copy(Store *store, int64_t from, int64_t to, int64_t common, bool blank,
                       GError **error)
{
    return query_write(
        store,
        "INSERT INTO memos SELECT ?2, name, value, checksum(?2, name, value) FROM memos"
        " WHERE dataset = ?1 AND verified(checksum, ?1, name, value)"
        " AND NOT (" IS_LATER_MERGE ") AND NOT (" IS_RESENT " AND ?4)",
        PARAMS(INT(from), INT(to), INT(blank ? 0 : common), INT(blank)), error);
}

static bool log_copy(Store *store, const Dataset *from, int64_t to, int64_t common,
                     const char *branch, GError **error)
{
    return query_write(store,
                       "INSERT INTO log SELECT ?2, " LOG_BEFORE ", " LOG_MOVED ", " LOG_AFTER
                       ", checksum(?2, " LOG_BEFORE ", " LOG_MOVED ", " LOG_AFTER ") FROM log"
                       " WHERE dataset = ?1 AND verified(checksum, ?1, " LOG_BEFORE
                       ", notes, result, version, " LOG_AFTER ")",
                       PARAMS(INT(from->id), INT(to), INT(common), TEXT(branch)), error) &&
           dataset_set_last_log(store, to, from->last_log, from->logged_at, error);
}

static bool history_copy(Store *store, const Dataset *from, int64_t to, int64_t common,
                         GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(COPIES); i++)
        if (!query_write(store, COPIES[i], PARAMS(INT(from->id), INT(to), INT(common)), error))
            return false;
    g_autoptr(GArray) numbers = version_list(store, from->id, error);
    for (size_t i = 0; numbers && i < numbers->len && g_array_index(numbers, int64_t, i) <= common;
         i++) {
        g_autoptr(Version) version =
            version_load(store, from->id, g_array_index(numbers, int64_t, i), error);
        if (!version)
            return false;
        version->dataset = to;
        if (!version_amend(store, version, error))
            return false;
    }
    return numbers && dataset_set_head(store, to, common, error) &&
           dataset_set_settings(store, to, from->settings, error);
}

/* A clone of a version that went to the branch comes from the branch. */
static bool clones_follow(Store *store, Uuid from, int64_t common, Uuid to, GError **error)
{
    return query_write(store,
                       "UPDATE identities SET origin = ?3,"
                       " checksum = checksum(dataset, uuid, ?3, origin_version, origin_hash)"
                       " WHERE origin = ?1 AND origin_version > ?2 AND"
                       " checksum = checksum(dataset, uuid, origin, origin_version, origin_hash)",
                       PARAMS(TEXT(from.text), INT(common), TEXT(to.text)), error);
}

int64_t dataset_split(Store *store, const Dataset *dataset, int64_t common, const char *branch,
                      bool blank, GError **error)
{
    Identity own;
    if (!identity_load(store, dataset->id, &own, error) ||
        !dataset_rename(store, dataset->id, branch, error))
        return 0;
    Identity of_branch = {uuid_random(), own.origin};
    int64_t id = dataset_create(store, dataset->name, dataset->access, error);
    bool is_split = id && identity_store(store, dataset->id, &of_branch, error) &&
                    identity_store(store, id, &own, error) &&
                    clones_follow(store, own.uuid, common, of_branch.uuid, error) &&
                    memos_copy(store, dataset->id, id, common, blank, error) &&
                    (blank || (history_copy(store, dataset, id, common, error) &&
                               log_copy(store, dataset, id, common, branch, error)));
    return is_split ? id : 0;
}
