/*
 * States are keyed by dataset, start and age, which is the version negated. So a segment's newest
 * state comes first, and a version's state is one seek away however long the history is.
 */
#include "store/db/state.h"

#include <inttypes.h>

#include "store/db/query.h"

/* Stepping over this many states costs about as much as a seek. */
enum {
    STEPS_PER_SEEK = 6,
    AGE_PAST_ALL = 1
};

/* A state's start, where there is no GBytes of it. */
typedef struct {
    const void *bytes;
    size_t size;
} Start;

static Start start_of_bytes(GBytes *bytes)
{
    return (Start){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static int start_compare(Start a, Start b)
{
    size_t shared = MIN(a.size, b.size);
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool state_insert(Store *store, const Version *version, const Segment *segment, GError **error)
{
    g_autoptr(GByteArray) body = segment_encode(segment);
    return query_write(store, "INSERT INTO states (dataset, start, age, body) VALUES (?, ?, ?, ?)",
                       PARAMS(INT(version->dataset), BYTES(segment->start), INT(-version->number),
                              BLOB(body->data, body->len)),
                       error);
}

/* The row's first columns are the start, the body, the age and the dataset. */
static Start start_of_row(const Query *query)
{
    Start start;
    start.bytes = query_blob(query, 0, &start.size);
    return start;
}

static Segment *segment_of_row(const Query *query, const Segment *previous, bool *is_sound)
{
    Start start = start_of_row(query);
    size_t size;
    const void *body = query_blob(query, 1, &size);
    Segment *segment =
        segment_decode(g_bytes_new(start.bytes, start.size), body, size, previous, is_sound);
    segment->version = (int64_t) - (uint64_t)query_int(query, 2);
    segment->dataset = query_int(query, 3);
    return segment;
}

static Segment *state_read(const Query *query, const Segment *previous, GError **error)
{
    bool is_sound;
    g_autoptr(Segment) segment = segment_of_row(query, previous, &is_sound);
    if (is_sound)
        return g_steal_pointer(&segment);
    error_set(error, ERROR_DAMAGED, "the record of a segment is damaged");
    return NULL;
}

static bool order_fail(GError **error)
{
    return fail(error, ERROR_DAMAGED, "the records of the segments are out of order");
}

/* Goes through a version's states in key order, retired ones too. */
typedef struct {
    const Version *version;
    Query query;
    GBytes *sought; /* bound to the query */
    Segment *state; /* the one that was given last; NULL before the first */
    bool ended;
} Scan;

static void scan_end(Scan *scan)
{
    query_end(&scan->query);
    g_clear_pointer(&scan->sought, g_bytes_unref);
    segment_unref(scan->state);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_end)

static Scan scan_begin(Store *store, const Version *version)
{
    GBytes *start = g_bytes_new(NULL, 0);
    Query query = query_start(store,
                              "SELECT start, body, age, dataset FROM states"
                              " WHERE dataset = ? AND (start, age) >= (?, ?) ORDER BY start, age",
                              PARAMS(INT(version->dataset), BYTES(start), INT(-version->number)));
    return (Scan){.version = version, .query = query, .sought = start};
}

static bool scan_seek(Scan *scan, Start start, int64_t age, GError **error)
{
    g_autoptr(GBytes) earlier = scan->sought;
    scan->sought = g_bytes_new(start.bytes, start.size);
    query_restart(&scan->query, PARAMS(INT(scan->version->dataset), BYTES(scan->sought), INT(age)));
    /* Damage to the order of the table could send the scan round in circles. */
    return g_bytes_compare(scan->sought, earlier) >= 0 || order_fail(error);
}

static bool scan_settle(Scan *scan, GError **error)
{
    g_autoptr(Segment) previous = scan->state;
    scan->state = state_read(&scan->query, previous, error);
    return scan->state;
}

/* Sets the scan's `state`, or `ended`. */
static bool scan_next(Scan *scan, GError **error)
{
    for (unsigned steps = 1, seeks_here = 0; query_step(&scan->query); steps++) {
        Start start = start_of_row(&scan->query);
        int order = scan->state ? start_compare(start, start_of_bytes(scan->state->start)) : 1;
        if (order && query_int(&scan->query, 2) >= -scan->version->number)
            return order > 0 ? scan_settle(scan, error) : order_fail(error);
        if (steps % STEPS_PER_SEEK)
            continue;
        seeks_here = start_compare(start, start_of_bytes(scan->sought)) ? 0 : seeks_here + 1;
        if (seeks_here < 2 &&
            !scan_seek(scan, start, order ? -scan->version->number : AGE_PAST_ALL, error))
            return false;
    }
    scan->ended = true;
    return query_check(&scan->query, error);
}

GPtrArray *states_scan(Store *store, const Version *version, GError **error)
{
    g_autoptr(GPtrArray) segments = segments_new();
    g_auto(Scan) scan = scan_begin(store, version);
    uint64_t digest = 0;
    for (;;) {
        if (!scan_next(&scan, error))
            return NULL;
        if (scan.ended)
            break;
        digest += scan.state->checksum;
        if (scan.state->rows)
            g_ptr_array_add(segments, segment_ref(scan.state));
    }
    if (digest == version->digest)
        return g_steal_pointer(&segments);
    error_set(error, ERROR_DAMAGED, "the segments of version %" PRId64 " are damaged",
              version->number);
    return NULL;
}

Segment *state_find(Store *store, const Version *version, GBytes *start, GError **error)
{
    g_auto(Query) query =
        query_start(store,
                    "SELECT start, body, age, dataset FROM states WHERE dataset = ? AND start = ?"
                    " AND age >= ? ORDER BY age LIMIT 1",
                    PARAMS(INT(version->dataset), BYTES(start), INT(-version->number)));
    if (query_step(&query))
        return state_read(&query, NULL, error);
    return query_check(&query, error) ? segment_retirement(&(Segment){.start = start}) : NULL;
}

bool states_each(Store *store, int64_t dataset,
                 bool (*visit)(const StoredState *state, void *data, GError **error), void *data,
                 GError **error)
{
    g_auto(Query) query =
        dataset
            ? query_start(
                  store,
                  "SELECT start, body, age, dataset, length(body) FROM states WHERE dataset = ? "
                  "ORDER BY start, age",
                  PARAMS(INT(dataset)))
            : query_start(store,
                          "SELECT start, body, age, dataset, length(body) FROM states ORDER BY "
                          "dataset, start, age",
                          NULL);
    while (query_step(&query)) {
        bool is_sound;
        g_autoptr(Segment) segment = segment_of_row(&query, NULL, &is_sound);
        StoredState stored = {segment, segment->version,
                              g_bytes_get_size(segment->start) + query_int(&query, 4), is_sound};
        if (!visit(&stored, data, error))
            return false;
    }
    return query_check(&query, error);
}

struct StateLog {
    Query query;
    bool has_row; /* that is yet to be handed over */
};

StateLog *state_log_open(Store *store, int64_t dataset)
{
    StateLog *log = g_new(StateLog, 1);
    log->query = query_start(
        store,
        "SELECT start, body, age, dataset FROM states WHERE dataset = ? ORDER BY age DESC, start",
        PARAMS(INT(dataset)));
    log->has_row = query_step(&log->query);
    return log;
}

void state_log_free(StateLog *log)
{
    query_end(&log->query);
    g_free(log);
}

bool state_log_next(StateLog *log, int64_t number, Segment **state, GError **error)
{
    if (!log->has_row || query_int(&log->query, 2) < -number)
        return query_check(&log->query, error);
    *state = state_read(&log->query, NULL, error);
    log->has_row = query_step(&log->query);
    return *state;
}
