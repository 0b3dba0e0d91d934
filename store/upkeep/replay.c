#include "store/upkeep/replay.h"

struct Replay {
    Store *store;
    StateLog *log;
    ProbeVisitor visit;
    void *data;

    Schema *schema;       /* of the last version */
    GHashTable *by_start; /* owns the segments */
    /* Sets of them: in the order of a list, and by their first and by their last time. */
    GTree *by_place, *by_first_time, *by_last_time;
    uint64_t rows, cell_bytes, digest;
};

/* A segment without a range stands for the end of its window. */
static int place_compare(const void *a_data, const void *b_data)
{
    const Segment *a = a_data, *b = b_data;
    int order = g_bytes_compare(a->window, b->window);
    if (order || !a->series.first || !b->series.first)
        return order ? order : !a->series.first - !b->series.first;
    return g_bytes_compare(a->start, b->start);
}

static int time_compare(int64_t a_time, int64_t b_time, const Segment *a, const Segment *b)
{
    return a_time != b_time ? (a_time > b_time) - (a_time < b_time)
                            : g_bytes_compare(a->start, b->start);
}

static int first_time_compare(const void *a, const void *b)
{
    return time_compare(((const Segment *)a)->times.from, ((const Segment *)b)->times.from, a, b);
}

static int last_time_compare(const void *a, const void *b)
{
    return time_compare(((const Segment *)a)->times.to, ((const Segment *)b)->times.to, a, b);
}

static GHashTable *segment_table_new(GDestroyNotify free_start)
{
    return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, free_start,
                                 (GDestroyNotify)segment_unref);
}

static Replay *replay_new(Store *store, StateLog *log, ProbeVisitor visit, void *data)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){.store = store,
                       .log = log,
                       .visit = visit,
                       .data = data,
                       .by_start = segment_table_new(NULL),
                       .by_place = g_tree_new(place_compare),
                       .by_first_time = g_tree_new(first_time_compare),
                       .by_last_time = g_tree_new(last_time_compare)};
    return replay;
}

Replay *replay_open(Store *store, int64_t dataset, ProbeVisitor visit, void *data)
{
    return replay_new(store, state_log_open(store, dataset), visit, data);
}

void replay_free(Replay *replay)
{
    g_clear_pointer(&replay->log, state_log_free);
    schema_unref(replay->schema);
    g_tree_unref(replay->by_place);
    g_tree_unref(replay->by_first_time);
    g_tree_unref(replay->by_last_time);
    g_hash_table_unref(replay->by_start);
    g_free(replay);
}

/* Counts @segment in, or with a @sign of -1 out. */
static void replay_count(Replay *replay, Segment *segment, int sign)
{
    replay->rows += (uint64_t)sign * (uint64_t)segment->rows;
    replay->cell_bytes += (uint64_t)sign * (uint64_t)segment->cell_bytes;
    replay->digest += (uint64_t)sign * segment->checksum;
    GTree *sets[] = {replay->by_place, replay->by_first_time, replay->by_last_time};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        if (sign > 0)
            g_tree_insert(sets[i], segment, NULL);
        else
            g_tree_remove(sets[i], segment);
    }
}

/* @replaced gets, by start, what the last version had there: a segment, or NULL. */
static void replay_put(Replay *replay, Segment *state, GHashTable *replaced)
{
    Segment *old = g_hash_table_lookup(replay->by_start, state->start);
    if (!g_hash_table_contains(replaced, state->start))
        g_hash_table_insert(replaced, g_bytes_ref(state->start), old ? segment_ref(old) : NULL);
    if (old) {
        replay_count(replay, old, -1);
        g_hash_table_remove(replay->by_start, state->start);
    }
    if (state->rows) {
        g_hash_table_insert(replay->by_start, state->start, segment_ref(state));
        replay_count(replay, state, 1);
    }
}

static const Segment *segment_of(GTreeNode *node)
{
    return node ? g_tree_node_key(node) : NULL;
}

static bool totals_fit(const Replay *replay, const Version *version)
{
    const Segment *first = segment_of(g_tree_node_first(replay->by_first_time));
    const Segment *last = segment_of(g_tree_node_last(replay->by_last_time));
    Interval times = first ? (Interval){first->times.from, last->times.to} : INTERVAL_NONE;
    return replay->digest == version->digest && replay->rows == (uint64_t)version->rows &&
           replay->cell_bytes == (uint64_t)version->cell_bytes &&
           times.from == version->times.from && times.to == version->times.to;
}

static bool in_one_window(const Segment *a, const Segment *b)
{
    return a && b && g_bytes_equal(a->window, b->window);
}

static bool series_are_apart(const Segment *earlier, const Segment *later)
{
    return !in_one_window(earlier, later) ||
           series_range_precedes(earlier->series, later->series.first);
}

/* Whether the window that has the segment @last ends in time for one that starts at @next. */
static bool window_ends_before(GTreeNode *last, GBytes *next)
{
    for (GTreeNode *at = last; in_one_window(segment_of(at), segment_of(last));
         at = g_tree_node_previous(at)) {
        g_autoptr(GBytes) end = key_of_time(segment_of(at)->times.to - 1);
        if (g_bytes_compare(end, next) >= 0)
            return false;
    }
    return true;
}

static bool segment_fits_in(const Replay *replay, const Segment *segment, bool is_new)
{
    GTreeNode *node = g_tree_lookup_node(replay->by_place, segment);
    GTreeNode *before = g_tree_node_previous(node);
    return series_are_apart(segment_of(before), segment) &&
           series_are_apart(segment, segment_of(g_tree_node_next(node))) &&
           (!is_new || in_one_window(segment_of(before), segment) ||
            window_ends_before(before, segment->window));
}

static void replay_probe(const Replay *replay, Segment *segment, Segment *previous)
{
    const Segment *next =
        segment_of(g_tree_upper_bound(replay->by_place, &(Segment){.window = segment->window}));
    replay->visit(
        (Probe){replay->store, replay->schema, segment, previous, next ? next->window : NULL, NULL},
        replay->data);
}

/* A column that is added is empty in the states that there are, so they need no second look. */
static bool only_adds_columns(const Schema *old, const Schema *new)
{
    return schema_same_key(old, new) &&
           new->count >= old->count &&new->count - old->count == new->last_id - old->last_id;
}

static bool replay_settle(Replay *replay, const Version *version, GHashTable *replaced,
                          GError **error)
{
    if (!totals_fit(replay, version))
        return fail(error, ERROR_DAMAGED, "the rows or the size are not as recorded");

    g_autoptr(Schema) old = replay->schema;
    replay->schema = schema_ref(version->schema);
    bool reads_alike = old && only_adds_columns(old, replay->schema);
    GHashTableIter changes;
    g_hash_table_iter_init(&changes, replaced);
    for (void *start, *previous; g_hash_table_iter_next(&changes, &start, &previous);) {
        Segment *segment = g_hash_table_lookup(replay->by_start, start);
        if (segment && !segment_fits_in(replay, segment, !previous))
            return fail(error, ERROR_DAMAGED, "two segments claim the same rows");
        if (segment && reads_alike)
            replay_probe(replay, segment, previous);
    }
    for (GTreeNode *at = g_tree_node_first(replay->by_place); at && !reads_alike;
         at = g_tree_node_next(at))
        replay_probe(replay, g_tree_node_key(at), NULL);
    return true;
}

bool replay_advance(Replay *replay, const Version *version, GError **error)
{
    g_autoptr(GHashTable) replaced = segment_table_new((GDestroyNotify)g_bytes_unref);
    for (;;) {
        g_autoptr(Segment) state = NULL;
        if (!state_log_next(replay->log, version->number, &state, error))
            return false;
        if (!state)
            break;
        replay_put(replay, state, replaced);
    }
    return replay_settle(replay, version, replaced, error);
}

bool replay_apply(Replay *replay, const Version *version, const GPtrArray *states, GError **error)
{
    g_autoptr(GHashTable) replaced = segment_table_new((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < states->len; i++)
        replay_put(replay, states->pdata[i], replaced);
    return replay_settle(replay, version, replaced, error);
}

Replay *replay_resume(Store *store, const Version *version, const GPtrArray *segments,
                      ProbeVisitor visit, void *data)
{
    Replay *replay = replay_new(store, NULL, visit, data);
    for (size_t i = 0; version && i < segments->len; i++) {
        Segment *segment = segment_ref(segments->pdata[i]);
        g_hash_table_insert(replay->by_start, segment->start, segment);
        replay_count(replay, segment, 1);
    }
    replay->schema = version ? schema_ref(version->schema) : NULL;
    return replay;
}
