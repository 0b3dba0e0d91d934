/*
 * States are keyed by dataset, start and age, which is the version negated. So a segment's newest
 * state comes first, and a version's state is one seek away however long the history is.
 */
#include "store/db/segment.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/base/wire.h"
#include "store/db/query.h"

/* Stepping over this many states costs about as much as a seek. */
enum {
    STEPS_PER_SEEK = 6,
    AGE_PAST_ALL = 1
};

Segment *segment_new(GBytes *start)
{
    Segment *segment = g_atomic_rc_box_new0(Segment);
    segment->start = start ? g_bytes_ref(start) : g_bytes_new(NULL, 0);
    segment->times = INTERVAL_NONE;
    return segment;
}

Segment *segment_copy(const Segment *segment)
{
    g_bytes_ref(segment->start);
    return g_atomic_rc_box_dup(sizeof *segment, (Segment *)segment);
}

Segment *segment_ref(const Segment *segment)
{
    return g_atomic_rc_box_acquire((Segment *)segment);
}

static void segment_clear(void *segment)
{
    g_bytes_unref(((Segment *)segment)->start);
}

void segment_unref(Segment *segment)
{
    if (segment)
        g_atomic_rc_box_release_full(segment, segment_clear);
}

GPtrArray *segments_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
}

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

static uint64_t state_checksum(const Segment *segment, Start start)
{
    if (!segment->rows)
        return 0;
    uint64_t words[4 + 2 * SEGMENT_LAYERS] = {segment->rows, segment->cell_bytes,
                                              segment->times.from, segment->times.to};
    size_t count = 4;
    for (size_t i = 0; i < segment->layer_count; i++) {
        words[count++] = segment->layers[i].rows;
        words[count++] = segment->layers[i].checksum;
    }
    for (size_t i = 0; i < count; i++)
        words[i] = GUINT64_TO_LE(words[i]);
    return XXH3_64bits_withSeed(words, count * sizeof *words, XXH3_64bits(start.bytes, start.size));
}

uint64_t segment_checksum(const Segment *segment)
{
    return state_checksum(segment, start_of_bytes(segment->start));
}

static void body_put_word(GByteArray *body, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    g_byte_array_append(body, (const uint8_t *)&word, sizeof word);
}

static uint64_t body_get_word(Wire *wire)
{
    uint64_t word = 0;
    const uint8_t *bytes = wire_take(wire, sizeof word);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

bool segment_insert(Store *store, const Version *version, const Segment *segment, GError **error)
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    wire_put(body, segment->rows);
    if (segment->rows) {
        wire_put(body, segment->cell_bytes);
        wire_put_signed(body, segment->times.from);
        wire_put(body, (uint64_t)segment->times.to - (uint64_t)segment->times.from);
        wire_put(body, segment->layer_count);
        for (size_t i = 0; i < segment->layer_count; i++) {
            Layer layer = segment->layers[i];
            g_assert(layer.chunk);
            wire_put(body, layer.chunk);
            wire_put(body, layer.rows);
            body_put_word(body, layer.checksum);
        }
        body_put_word(body, segment_checksum(segment));
    }
    return query_write(store, "INSERT INTO states (dataset, start, age, body) VALUES (?, ?, ?, ?)",
                       PARAMS(INT(version->dataset), BYTES(segment->start), INT(-version->number),
                              BLOB(body->data, body->len)),
                       error);
}

/* A checked state that takes no memory of its own, as most are passed over. */
typedef struct {
    Start start;     /* lent by the query */
    Segment segment; /* without its start */
    uint64_t checksum;
} State;

/* The row's first two columns are the start and the body. */
static Start start_of_row(const Query *query)
{
    Start start;
    start.bytes = query_blob(query, 0, &start.size);
    return start;
}

static bool state_read(State *state, const Query *query, Start start, GError **error)
{
    size_t size;
    const void *body = query_blob(query, 1, &size);
    Wire wire = wire_of(body, size);
    *state = (State){.start = start, .segment.times = INTERVAL_NONE};

    Segment *segment = &state->segment;
    segment->rows = (int64_t)wire_get(&wire);
    if (segment->rows) {
        segment->cell_bytes = (int64_t)wire_get(&wire);
        segment->times.from = wire_get_signed(&wire);
        segment->times.to = (int64_t)((uint64_t)segment->times.from + wire_get(&wire));
        segment->layer_count = wire_get_at_most(&wire, SEGMENT_LAYERS);
        for (size_t i = 0; i < segment->layer_count; i++) {
            segment->layers[i].chunk = (int64_t)wire_get(&wire);
            segment->layers[i].rows = (uint32_t)wire_get(&wire);
            segment->layers[i].checksum = body_get_word(&wire);
        }
        state->checksum = body_get_word(&wire);
    }
    return (!wire.failed && wire.at == wire.end &&
            state->checksum == state_checksum(segment, start)) ||
           fail(error, ERROR_DAMAGED, "the record of a segment is damaged");
}

static Segment *segment_of_state(const State *state)
{
    Segment *segment = g_atomic_rc_box_dup(sizeof *segment, (Segment *)&state->segment);
    segment->start = g_bytes_new(state->start.bytes, state->start.size);
    return segment;
}

static Segment *segment_of_row(const Query *query, GError **error)
{
    State state;
    return state_read(&state, query, start_of_row(query), error) ? segment_of_state(&state) : NULL;
}

static bool order_fail(GError **error)
{
    return fail(error, ERROR_DAMAGED, "the records of the segments are out of order");
}

/* Goes through a version's states in key order, retired ones too. */
typedef struct {
    const Version *version;
    Query query;
    GBytes *sought;   /* bound to the query */
    GString *settled; /* the start whose state was given last; NULL before the first */
    State state;
    bool ended;
} Scan;

static void scan_end(Scan *scan)
{
    query_end(&scan->query);
    g_clear_pointer(&scan->sought, g_bytes_unref);
    if (scan->settled)
        g_string_free(scan->settled, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_end)

static Scan scan_begin(Store *store, const Version *version, GBytes *start, int64_t age)
{
    Query query = query_start(store,
                              "SELECT start, body, age FROM states"
                              " WHERE dataset = ? AND (start, age) >= (?, ?) ORDER BY start, age",
                              PARAMS(INT(version->dataset), BYTES(start), INT(age)));
    return (Scan){.version = version, .query = query, .sought = g_bytes_ref(start)};
}

static bool scan_seek(Scan *scan, Start start, int64_t age, GError **error)
{
    g_autoptr(GBytes) earlier = scan->sought;
    scan->sought = g_bytes_new(start.bytes, start.size);
    query_restart(&scan->query, PARAMS(INT(scan->version->dataset), BYTES(scan->sought), INT(age)));
    /* Damage to the order of the table could send the scan round in circles. */
    return g_bytes_compare(scan->sought, earlier) >= 0 || order_fail(error);
}

static bool scan_settle(Scan *scan, Start start, GError **error)
{
    scan->settled = scan->settled ? g_string_truncate(scan->settled, 0) : g_string_new(NULL);
    g_string_append_len(scan->settled, start.bytes, (gssize)start.size);
    return state_read(&scan->state, &scan->query, start, error);
}

/* Sets the scan's `state`, or `ended`. */
static bool scan_next(Scan *scan, GError **error)
{
    for (unsigned steps = 1, seeks_here = 0; query_step(&scan->query); steps++) {
        Start start = start_of_row(&scan->query);
        const GString *settled = scan->settled;
        int order = settled ? start_compare(start, (Start){settled->str, settled->len}) : 1;
        if (order && query_int(&scan->query, 2) >= -scan->version->number)
            return order > 0 ? scan_settle(scan, start, error) : order_fail(error);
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

static bool scan_next_live(Scan *scan, GError **error)
{
    while (scan_next(scan, error))
        if (scan->ended || scan->state.segment.rows)
            return true;
    return false;
}

GPtrArray *segment_list_within(Store *store, const Version *version, Interval times, GError **error)
{
    g_autoptr(GPtrArray) segments = segments_new();
    g_autoptr(GBytes) first = g_bytes_new(NULL, 0);
    g_auto(Scan) scan = scan_begin(store, version, first, -version->number);
    uint64_t digest = 0;
    for (;;) {
        if (!scan_next_live(&scan, error))
            return NULL;
        if (scan.ended)
            break;
        digest += scan.state.checksum;
        if (interval_overlaps(scan.state.segment.times, times))
            g_ptr_array_add(segments, segment_of_state(&scan.state));
    }
    if (digest == version->digest)
        return g_steal_pointer(&segments);
    error_set(error, ERROR_DAMAGED, "the segments of version %" PRId64 " are damaged",
              version->number);
    return NULL;
}

GPtrArray *segment_list(Store *store, const Version *version, GError **error)
{
    return segment_list_within(store, version, INTERVAL_ALL, error);
}

bool segment_next(Store *store, const Version *version, const Segment *segment, Segment **next,
                  GError **error)
{
    g_auto(Scan) scan = scan_begin(store, version, segment->start, AGE_PAST_ALL);
    bool found = scan_next_live(&scan, error);
    *next = found && !scan.ended ? segment_of_state(&scan.state) : NULL;
    return found;
}

/* The state of the last start that is below @key, or with @inclusive equal to it. NULL if none. */
static bool state_before(Store *store, const Version *version, GBytes *key, bool inclusive,
                         Segment **state, GError **error)
{
    g_auto(Query) query =
        query_start(store,
                    "SELECT start, (SELECT body FROM states WHERE dataset = ?1 AND start = s.start"
                    "               AND age >= ?2 ORDER BY age LIMIT 1)"
                    " FROM states s WHERE dataset = ?1 AND (start, age) < (?3, ?4) AND age >= ?2"
                    " ORDER BY start DESC, age DESC LIMIT 1",
                    PARAMS(INT(version->dataset), INT(-version->number), BYTES(key),
                           INT(inclusive ? AGE_PAST_ALL : INT64_MIN)));
    *state = NULL;
    if (!query_step(&query))
        return query_check(&query, error);
    *state = segment_of_row(&query, error);
    return *state;
}

Segment *segment_at(Store *store, const Version *version, GBytes *key, GError **error)
{
    static const uint8_t PAST_ALL_KEYS[] = {255, 255, 255, 255, 255, 255, 255, 255, 255};
    g_autoptr(GBytes) bound =
        key ? g_bytes_ref(key) : g_bytes_new_static(PAST_ALL_KEYS, sizeof PAST_ALL_KEYS);
    for (bool inclusive = true;; inclusive = false) {
        g_autoptr(Segment) state = NULL;
        if (!state_before(store, version, bound, inclusive, &state, error))
            return NULL;
        if (!state)
            return segment_new(NULL);
        if (state->rows)
            return g_steal_pointer(&state);
        if (g_bytes_compare(state->start, bound) >= inclusive) {
            order_fail(error);
            return NULL;
        }
        g_bytes_unref(bound);
        bound = g_bytes_ref(state->start);
    }
}

bool states_each(Store *store, int64_t dataset,
                 bool (*visit)(const StoredState *state, void *data, GError **error), void *data,
                 GError **error)
{
    g_auto(Query) query =
        dataset ? query_start(store,
                              "SELECT start, body, age, length(body) FROM states WHERE dataset = ? "
                              "ORDER BY start, age",
                              PARAMS(INT(dataset)))
                : query_start(store, "SELECT start, body, age, length(body) FROM states", NULL);
    while (query_step(&query)) {
        State state;
        bool is_sound = state_read(&state, &query, start_of_row(&query), NULL);
        g_autoptr(Segment) segment = segment_of_state(&state);
        StoredState stored = {segment, (int64_t) - (uint64_t)query_int(&query, 2),
                              state.start.size + query_int(&query, 3), is_sound};
        if (!visit(&stored, data, error))
            return false;
    }
    return query_check(&query, error);
}
