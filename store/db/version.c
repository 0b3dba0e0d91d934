#include "store/db/version.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/base/wire.h"
#include "store/db/dataset.h"
#include "store/db/query.h"
#include "store/db/schemas.h"
#include "store/db/tag.h"

#define COLUMNS                                                                           \
    "dataset, number, committed_at, log, schema, rows, cell_bytes, times_from, times_to," \
    " touched_from, touched_to, digest, modified_at, checksum, changes, hash, anchor"
#define INTO_VERSIONS " INTO versions (" COLUMNS ") VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"

/* The columns before the checksum. */
enum {
    FIELDS = 13
};

/* What the column `changes` holds. */
enum {
    CHANGES_SERIES = 1 << 0,
    CHANGES_STARTS = 1 << 1,
};

/* The blobs after the checksum. Format 1 had none, so one that is empty does not count. */
enum {
    BLOBS = 3
};

static int64_t fields_checksum(const int64_t fields[FIELDS], const Param blobs[BLOBS])
{
    int64_t little_endian[FIELDS];
    for (size_t i = 0; i < FIELDS; i++)
        little_endian[i] = GINT64_TO_LE(fields[i]);
    uint64_t hash = XXH3_64bits(little_endian, sizeof little_endian);
    for (size_t i = 0; i < BLOBS; i++)
        if (blobs[i].number)
            hash = XXH3_64bits_withSeed(blobs[i].bytes, blobs[i].number, hash);
    return (int64_t)hash;
}

static GByteArray *changes_encode(const Version *version)
{
    GByteArray *out = g_byte_array_new();
    SeriesRange series = version->touched_series;
    wire_put(out,
             (series.last ? CHANGES_SERIES : 0) | (version->changed_starts ? CHANGES_STARTS : 0));
    if (series.last) {
        wire_put_bytes(out, series.first);
        wire_put_bytes(out, series.last);
    }
    if (version->changed_starts)
        wire_put_bytes(out, version->changed_starts);
    return out;
}

static void changes_decode(Version *version, Wire wire)
{
    uint64_t known = wire_get(&wire);
    if (known & CHANGES_SERIES) {
        version->touched_series.first = wire_get_bytes(&wire);
        version->touched_series.last = wire_get_bytes(&wire);
    } else {
        version->touched_series = series_range_all();
    }
    version->changed_starts = known & CHANGES_STARTS ? wire_get_bytes(&wire) : NULL;
}

bool version_add_changed_starts(const Version *version, GPtrArray *starts)
{
    GBytes *changed = version->changed_starts;
    if (!changed)
        return false;
    for (Wire wire = wire_of(g_bytes_get_data(changed, NULL), g_bytes_get_size(changed));
         wire.at < wire.end;)
        g_ptr_array_add(starts, wire_get_bytes(&wire));
    return true;
}

void version_free(Version *version)
{
    if (!version)
        return;
    schema_unref(version->schema);
    series_range_clear(&version->touched_series);
    g_bytes_unref(version->changed_starts);
    g_free(version);
}

/* Gives @changed, unless that is NULL, what the blobs say. */
static bool fields_load(Store *store, int64_t dataset, int64_t number, int64_t fields[FIELDS],
                        Version *changed, GError **error)
{
    g_auto(Query) query =
        query_start(store, "SELECT " COLUMNS " FROM versions WHERE dataset = ? AND number = ?",
                    PARAMS(INT(dataset), INT(number)));
    if (!query_step(&query))
        return query_check(&query, error) &&
               fail(error, ERROR_NOT_FOUND, "there is no version %" PRId64, number);
    for (int i = 0; i < FIELDS; i++)
        fields[i] = query_int(&query, i);
    Param blobs[BLOBS];
    for (int i = 0; i < BLOBS; i++) {
        size_t size;
        const void *bytes = query_blob(&query, FIELDS + 1 + i, &size);
        blobs[i] = BLOB(bytes, size);
    }
    if (fields_checksum(fields, blobs) != query_int(&query, FIELDS) || fields[0] != dataset ||
        fields[1] != number)
        return fail(error, ERROR_DAMAGED, "the record of version %" PRId64 " is damaged", number);
    if (changed) {
        changes_decode(changed, wire_of(blobs[0].bytes, blobs[0].number));
        changed->hash = query_hash(&query, FIELDS + 2);
        changed->anchor = query_hash(&query, FIELDS + 3);
    }
    return true;
}

Version *version_load(Store *store, int64_t dataset, int64_t number, GError **error)
{
    int64_t fields[FIELDS];
    g_autoptr(Version) version = g_new0(Version, 1);
    if (!fields_load(store, dataset, number, fields, version, error))
        return NULL;
    *version = (Version){
        .dataset = dataset,
        .number = number,
        .committed_at = fields[2],
        .log = fields[3],
        .schema = schema_load(store, fields[4], error),
        .schema_id = fields[4],
        .rows = fields[5],
        .cell_bytes = fields[6],
        .times = {fields[7], fields[8]},
        .touched = {fields[9], fields[10]},
        .touched_series = version->touched_series,
        .changed_starts = version->changed_starts,
        .digest = fields[11],
        .modified_at = fields[12],
        .hash = version->hash,
        .anchor = version->anchor,
    };
    return version->schema ? g_steal_pointer(&version) : NULL;
}

static bool record_write(Store *store, const char *sql, const Version *version, int64_t modified_at,
                         GError **error)
{
    const int64_t fields[FIELDS] = {
        version->dataset,   version->number,       version->committed_at, version->log,
        version->schema_id, version->rows,         version->cell_bytes,   version->times.from,
        version->times.to,  version->touched.from, version->touched.to,   (int64_t)version->digest,
        modified_at,
    };
    g_autoptr(GByteArray) changes = changes_encode(version);
    Param params[FIELDS + 1 + BLOBS + 1] = {[FIELDS + 1] = BLOB(changes->data, changes->len),
                                            HASH(version->hash),
                                            HASH(version->anchor)};
    for (size_t i = 0; i < FIELDS; i++)
        params[i] = INT(fields[i]);
    params[FIELDS] = INT(fields_checksum(fields, &params[FIELDS + 1]));
    return query_write(store, sql, params, error);
}

bool version_insert(Store *store, const Version *version, GError **error)
{
    int64_t previous;
    if (!query_value(
            store,
            "SELECT modified_at FROM versions WHERE dataset = ? ORDER BY number DESC LIMIT 1",
            PARAMS(INT(version->dataset)), &previous, error))
        return false;
    int64_t next_second = version->number > 1
                              ? (floor_divide(previous, G_USEC_PER_SEC) + 1) * G_USEC_PER_SEC
                              : INT64_MIN;
    return record_write(store, "INSERT" INTO_VERSIONS, version,
                        MAX(version->committed_at, next_second), error);
}

bool version_amend(Store *store, const Version *version, GError **error)
{
    return record_write(store, "REPLACE" INTO_VERSIONS, version, version->modified_at, error);
}

int64_t version_csv_bytes(const Version *version)
{
    return schema_header_bytes(version->schema) +
           schema_rows_bytes(version->schema, version->rows, version->cell_bytes);
}

static bool head_load(Store *store, int64_t dataset, int64_t *head, GError **error)
{
    g_autoptr(Dataset) found = dataset_load(store, dataset, error);
    *head = found ? found->head : 0;
    return found;
}

static bool numbers_fail(GError **error)
{
    return fail(error, ERROR_DAMAGED, "the list of versions is damaged");
}

/* Every number between two neighbouring versions must have been pruned, not lost to damage. */
static bool gap_check(Store *store, int64_t dataset, int64_t before, int64_t after, GError **error)
{
    int64_t pruned = 0;
    if (before < 0 || before >= after)
        return numbers_fail(error);
    if (before + 1 < after &&
        !query_value(store,
                     "SELECT count(*) FROM pruned WHERE dataset = ? AND number > ? AND number < ?",
                     PARAMS(INT(dataset), INT(before), INT(after)), &pruned, error))
        return false;
    return before + pruned + 1 == after || numbers_fail(error);
}

GArray *version_list(Store *store, int64_t dataset, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    int64_t head, last = 0;
    if (!txn || !head_load(store, dataset, &head, error))
        return NULL;
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int64_t));
    g_auto(Query) query =
        query_start(store, "SELECT number FROM versions WHERE dataset = ? ORDER BY number",
                    PARAMS(INT(dataset)));
    while (query_step(&query)) {
        int64_t number = query_int(&query, 0);
        if (!gap_check(store, dataset, last, number, error))
            return NULL;
        g_array_append_val(numbers, number);
        last = number;
    }
    bool is_whole = query_check(&query, error) && (last == head || numbers_fail(error));
    return is_whole ? g_steal_pointer(&numbers) : NULL;
}

bool version_before(Store *store, int64_t dataset, int64_t number, int64_t *before, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    return txn &&
           query_value(store, "SELECT max(number) FROM versions WHERE dataset = ? AND number < ?",
                       PARAMS(INT(dataset), INT(number)), before, error) &&
           gap_check(store, dataset, *before, number, error);
}

bool version_from(Store *store, int64_t dataset, int64_t number, int64_t *found, GError **error)
{
    return query_value(store, "SELECT min(number) FROM versions WHERE dataset = ? AND number >= ?",
                       PARAMS(INT(dataset), INT(number)), found, error);
}

char *versions_describe(const GArray *numbers)
{
    if (!numbers->len)
        return g_strdup("no version");
    GString *text = g_string_new(numbers->len == 1 ? "version" : "versions");
    const int64_t *number = (const int64_t *)numbers->data;
    for (size_t first = 0, last = 0; first < numbers->len; first = ++last) {
        while (last + 1 < numbers->len && number[last + 1] == number[last] + 1)
            last++;
        g_string_append_printf(text, "%s %" PRId64, first ? "," : "", number[first]);
        if (last > first)
            g_string_append_printf(text, "-%" PRId64, number[last]);
    }
    return g_string_free(text, false);
}

json_t *versions_to_json(const GArray *numbers)
{
    json_t *array = json_array();
    for (size_t i = 0; i < numbers->len; i++)
        json_array_append_new(array, json_integer(g_array_index(numbers, int64_t, i)));
    return array;
}

int64_t version_resolve(Store *store, int64_t dataset, const char *number_or_tag, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    int64_t newest, number = 0;
    if (!txn || !head_load(store, dataset, &newest, error))
        return 0;
    g_autoptr(GError) cause = NULL;
    if (g_str_equal(number_or_tag, "latest"))
        number = newest;
    else if (!g_ascii_string_to_signed(number_or_tag, 10, 0, INT64_MAX, &number, NULL))
        number = tag_find(store, dataset, number_or_tag, &cause);

    g_autoptr(Version) version = cause ? NULL : version_load(store, dataset, number, &cause);
    if (version)
        return number;
    if (!error_is(cause, ERROR_NOT_FOUND))
        error_pass(error, &cause);
    else if (!newest)
        error_set(error, ERROR_NOT_FOUND, "the dataset has no version yet");
    else
        error_set(error, ERROR_NOT_FOUND,
                  "there is no version \"%s\": name a tag, or a number from versions/ (the newest "
                  "is %" PRId64 ")",
                  number_or_tag, newest);
    return 0;
}

/* Also of a version that was pruned. */
static bool commit_time_load(Store *store, int64_t dataset, int64_t number, int64_t *at,
                             bool *pruned, GError **error)
{
    g_auto(Query) query =
        query_start(store,
                    "SELECT committed_at, verified(checksum, ?1, ?2, " PRUNED_VALUES ") FROM pruned"
                    " WHERE dataset = ?1 AND number = ?2",
                    PARAMS(INT(dataset), INT(number)));
    int64_t fields[FIELDS];
    *pruned = query_step(&query);
    if (!query_check(&query, error) ||
        (!*pruned && !fields_load(store, dataset, number, fields, NULL, error)))
        return false;
    *at = *pruned ? query_int(&query, 0) : fields[2];
    return true;
}

bool version_commit_time(Store *store, int64_t dataset, int64_t number, int64_t *at, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    bool pruned;
    return txn && commit_time_load(store, dataset, number, at, &pruned, error);
}

bool version_is_pruned(Store *store, int64_t dataset, int64_t number)
{
    int64_t at;
    bool pruned;
    return commit_time_load(store, dataset, number, &at, &pruned, NULL) && pruned;
}

bool version_is_gone(Store *store, int64_t dataset, int64_t number)
{
    g_autoptr(GError) cause = NULL;
    int64_t fields[FIELDS];
    return !fields_load(store, dataset, number, fields, NULL, &cause) &&
           error_is(cause, ERROR_NOT_FOUND);
}

int64_t versions_count_pruned(Store *store, int64_t dataset)
{
    int64_t count;
    return query_value(store, "SELECT count(*) FROM pruned WHERE dataset = ?", PARAMS(INT(dataset)),
                       &count, NULL)
               ? count
               : -1;
}

int64_t version_at(Store *store, int64_t dataset, int64_t moment, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    int64_t low = 0, high, found = 0;
    if (!txn || !head_load(store, dataset, &high, error))
        return 0;
    while (low < high) {
        int64_t middle = high - (high - low) / 2, at;
        bool pruned;
        if (!commit_time_load(store, dataset, middle, &at, &pruned, error))
            return 0;
        if (at > moment) {
            high = middle - 1;
        } else {
            low = middle;
            found = pruned ? 0 : middle;
        }
    }
    if (found)
        return found;
    g_autofree char *time = time_dup(&CLOCK_FORMAT, moment);
    error_set(error, ERROR_NOT_FOUND, "no version that is kept was the newest at %s", time);
    return 0;
}

bool version_resolve_or_date(Store *store, int64_t dataset, const char *text, bool allows_none,
                             int64_t *number, GError **error)
{
    *number = 0;
    if (allows_none && g_str_equal(text, "0"))
        return true;
    g_autoptr(GError) cause = NULL;
    int64_t moment, first = INT64_MIN;
    if ((*number = version_resolve(store, dataset, text, &cause)))
        return true;
    bool is_number = !text[strspn(text, "0123456789")];
    if (!error_is(cause, ERROR_NOT_FOUND) || is_number || !moment_parse(text, &moment, NULL))
        return error_pass(error, &cause);
    if (allows_none && !version_commit_time(store, dataset, 1, &first, error))
        return false;
    return moment < first || (*number = version_at(store, dataset, moment, error));
}
