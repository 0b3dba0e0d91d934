/*
 * Each version is asked for some times: under a lag, those whose cutoff came while it was the
 * newest, and for the first release, those at which it added rows. A later version can answer in
 * its place until one alters rows there. So a feed that only appends is read from its last version.
 */
#include "store/select/release/plan.h"

#include <inttypes.h>

#include "store/db/log.h"
#include "store/db/query.h"
#include "store/select/diff.h"
#include "store/select/series_test.h"
#include "store/table/unit.h"

typedef struct {
    Store *store;
    const Version *last;
    const Selection *selection;
    GArray *excerpts;
    Interval asked;   /* of the versions that no excerpt has answered for yet */
    int64_t answered; /* the last version that gave excerpts, or 0 */
    int64_t rescaled; /* the last version that replaced values by ones in another unit, or 0 */
    /* The latest times that cannot be answered for, and why. */
    int64_t unknown_to;
    char *reason;
} Planner;

static void plan_clear(Planner *plan)
{
    g_clear_pointer(&plan->excerpts, g_array_unref);
    g_free(plan->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planner, plan_clear)

static void excerpt_clear(void *excerpt)
{
    snapshot_unref(((Excerpt *)excerpt)->window);
}

bool times_count_alike(const TimeFormat *a, const TimeFormat *b)
{
    return schema_same_key(&(Schema){.time = *a}, &(Schema){.time = *b});
}

static const TimeFormat *plan_format(const Planner *plan)
{
    return &plan->last->schema->time;
}

/* From the first to just after the last of some rows of @version, as the last version counts. */
static Interval plan_convert(const Planner *plan, const Version *version, Interval times)
{
    const TimeFormat *own = &version->schema->time;
    if (interval_is_empty(times) || times_count_alike(own, plan_format(plan)))
        return times;
    return (Interval){time_convert(own, plan_format(plan), times.from),
                      time_convert(own, plan_format(plan), times.to - 1) + 1};
}

/* Holds the rows in which @version differs from @before, which may be NULL. */
static Interval plan_touched(const Planner *plan, const Version *before, const Version *version)
{
    bool is_known = before && before->number + 1 == version->number &&
                    schema_same_key(before->schema, version->schema) &&
                    times_count_alike(&version->schema->time, plan_format(plan));
    return is_known ? version->touched : INTERVAL_ALL;
}

/* Takes @reason. */
static void plan_mark_unknown(Planner *plan, Interval times, char *reason)
{
    g_autofree char *text = reason;
    if (!interval_overlaps(times, plan->selection->times) ||
        (plan->reason && times.to <= plan->unknown_to))
        return;
    g_free(plan->reason);
    plan->reason = g_steal_pointer(&text);
    plan->unknown_to = times.to;
}

static bool plan_refuse(const Planner *plan, GError **error)
{
    TimeFormat format = *plan_format(plan);
    format.precision = MIN(format.precision, PRECISION_SECONDS);
    Period unit = {.seconds = format.precision == PRECISION_DATE ? SECONDS_PER_DAY : 1};
    int64_t start, end;
    period_around(unit, &format, plan->unknown_to - 1, &start, &end);
    if (!plan->last->schema->time_name || end >= plan->last->times.to)
        return fail(error, ERROR_REFUSED, "release/: %s", plan->reason);
    g_autofree char *from = g_strdelimit(time_dup(&format, end), " ", 'T');
    return fail(error, ERROR_REFUSED, "release/: %s; later rows can be read, with range/%s../",
                plan->reason, from);
}

bool key_is_retyped(const Schema *own, const Schema *last, size_t key)
{
    return !column_same_cells(&own->columns[own->keys[key]], &last->columns[last->keys[key]]);
}

bool keys_are_retyped(const Schema *own, const Schema *last)
{
    for (size_t key = 0; key < own->key_count; key++)
        if (key_is_retyped(own, last, key))
            return true;
    return false;
}

/* Whether its rows stay apart under the key columns and times of @last. */
static bool rows_can_be_paired(const Schema *own, const Schema *last)
{
    g_autoptr(Schema) alike = schema_copy(own);
    alike->time = last->time;
    for (size_t key = 0; key < MIN(own->key_count, last->key_count); key++)
        column_take_type(&alike->columns[own->keys[key]], &last->columns[last->keys[key]]);
    return schema_same_key(alike, last) && (last->time.zoned || !own->time.zoned) &&
           (last->time.nanos || own->time.precision < PRECISION_NANOS);
}

static void plan_add_windows(Planner *plan, const Snapshot *snapshot)
{
    const GPtrArray *all = snapshot->segments;
    for (size_t first = 0, end; first < all->len; first = end) {
        end = segments_window_end(all, first);
        Interval times = plan_convert(plan, snapshot->version, segments_times(all, first, end));
        if (!interval_overlaps(times, plan->asked))
            continue;
        GPtrArray *window = segments_new();
        for (size_t i = first; i < end; i++)
            g_ptr_array_add(window, segment_ref(all->pdata[i]));
        Excerpt excerpt = {snapshot_with(snapshot, window), interval_intersect(times, plan->asked),
                           interval_contains(plan->asked, times)};
        g_array_append_val(plan->excerpts, excerpt);
    }
}

static bool plan_answer(Planner *plan, const Version *version, GError **error)
{
    Interval times = interval_intersect(plan->asked, plan_convert(plan, version, version->times));
    if (interval_is_empty(times))
        return true;
    if (!rows_can_be_paired(version->schema, plan->last->schema)) {
        plan_mark_unknown(plan, times,
                          g_strdup_printf("version %" PRId64
                                          " has other keys or times, so its rows cannot be "
                                          "shown among these, but only under versions/%" PRId64 "/",
                                          version->number, version->number));
        return true;
    }
    /* What it shares with the last one that answered has been published before. */
    g_auto(DiffSides) sides = {0};
    if (!diff_sides_open(&sides, plan->store, version->dataset,
                         plan->selection->release.is_first ? plan->answered : 0, version->number,
                         error))
        return false;
    plan->answered = version->number;
    g_autoptr(Schema) own = sides.after->version->schema;
    sides.after->version->schema = schema_named_as(own, plan->last->schema);
    g_autoptr(Snapshot) chosen = snapshot_where(
        sides.after,
        keys_are_retyped(own, plan->last->schema) ? NULL : plan->selection->conditions);
    plan_add_windows(plan, chosen);
    return true;
}

/* The first time whose cutoff is not before the version @number was committed. */
static bool find_first_time(const Planner *plan, int64_t number, int64_t *time, GError **error)
{
    int64_t at;
    *time = INT64_MAX;
    if (number > plan->last->number)
        return true;
    if (!version_commit_time(plan->store, plan->last->dataset, number, &at, error))
        return false;
    const TimeFormat *format = plan_format(plan);
    int64_t low = time_clamped(format, date_to_days((Date){1, 1, 1}) * SECONDS_PER_DAY, 0);
    int64_t high =
        time_clamped(format, (date_to_days((Date){9999, 12, 31}) + 1) * SECONDS_PER_DAY, 0);
    while (low < high) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        if (time_to_moment(format, lag_add(plan->selection->release.lag, format, middle)) >= at)
            high = middle;
        else
            low = middle + 1;
    }
    *time = low;
    return true;
}

static char *describe_pruned(int64_t first, int64_t end)
{
    g_autofree char *which =
        first + 1 == end ? g_strdup_printf("version %" PRId64 " was", first)
                         : g_strdup_printf("versions %" PRId64 "-%" PRId64 " were", first, end - 1);
    return g_strdup_printf("%s pruned, so what was known then is lost", which);
}

/* What one version means to the plan. */
typedef struct {
    Interval altered; /* here it cannot answer for those before it */
    Interval asked;
} Role;

static bool find_lagged_role(Planner *plan, const Version *before, const Version *version,
                             Role *role, GError **error)
{
    int64_t next = before ? before->number + 1 : 1, lost_from;
    role->altered = plan_touched(plan, before, version);
    if (!find_first_time(plan, version->number, &role->asked.from, error) ||
        !find_first_time(plan, version->number + 1, &role->asked.to, error))
        return false;
    if (next == version->number)
        return true;
    if (!find_first_time(plan, next, &lost_from, error))
        return false;
    plan_mark_unknown(plan, (Interval){lost_from, role->asked.from},
                      describe_pruned(next, version->number));
    return true;
}

static void find_first_role(Planner *plan, const Version *before, const Version *version,
                            const Counts *counts, Role *role)
{
    int64_t next = before ? before->number + 1 : 1;
    *role = (Role){plan_touched(plan, before, version), plan_touched(plan, before, version)};
    if (next != version->number)
        plan_mark_unknown(plan, plan_convert(plan, version, version->times),
                          describe_pruned(next, version->number));
    if (!before || next != version->number || !schema_same_key(before->schema, version->schema) ||
        version->rows != before->rows + counts->added - counts->removed)
        return;
    if (!counts->added)
        role->asked = INTERVAL_NONE;
    else if (!counts->changed && !counts->removed)
        role->altered = INTERVAL_NONE;
}

/* Setting the keys or the zone of the rows that are there tells nothing new about them. */
static bool only_rekeys(const Version *before, const Version *version, const LogEntry *entry)
{
    return before->number + 1 == version->number &&
           (g_str_equal(entry->action, "settings") || g_str_equal(entry->action, "alter")) &&
           version->schema->count == before->schema->count && version->rows == before->rows &&
           !schema_same_key(before->schema, version->schema);
}

/* The first column of @schema that has another unit in @other, where it is @paired. Or NULL. */
static const Column *find_unit_clash(const Schema *schema, const Schema *other,
                                     const Column **paired)
{
    g_autofree int *places = schema_pair(schema, other);
    for (size_t i = 0; i < schema->count; i++) {
        if (places[i] >= 0 && units_clash(&schema->columns[i], &other->columns[places[i]])) {
            *paired = &other->columns[places[i]];
            return &schema->columns[i];
        }
    }
    return NULL;
}

/* A unit that was set with no change to the rows only corrects their label. */
static bool rescales(const Version *before, const Version *version, const Counts *counts)
{
    return (before->number + 1 != version->number || counts->changed || counts->removed) &&
           find_unit_clash(version->schema, before->schema, &(const Column *){0});
}

static void plan_mark_other_units(Planner *plan)
{
    g_autoptr(Schema) needed = selection_needed(plan->selection, plan->last->schema);
    for (size_t i = 0; i < plan->excerpts->len; i++) {
        const Excerpt *excerpt = &g_array_index(plan->excerpts, Excerpt, i);
        const Version *version = excerpt->window->version;
        const Column *column, *own;
        if (version->number < plan->rescaled &&
            (column = find_unit_clash(needed, version->schema, &own)))
            plan_mark_unknown(plan, excerpt->times,
                              g_strdup_printf("version %" PRId64 " has \"%s\" in %s, so its rows "
                                              "cannot be shown among these in %s",
                                              version->number, column->name, own->unit,
                                              column->unit));
    }
}

static bool plan_step(Planner *plan, const Version *before, const Version *version, GError **error)
{
    g_autoptr(LogEntry) entry = log_load(plan->store, version->dataset, version->log, error);
    Role role;
    if (!entry)
        return false;
    if (plan->selection->release.is_first)
        find_first_role(plan, before, version, &entry->counts, &role);
    else if (!find_lagged_role(plan, before, version, &role, error))
        return false;

    if (before && rescales(before, version, &entry->counts))
        plan->rescaled = version->number;
    if (before && !only_rekeys(before, version, entry) &&
        (interval_overlaps(role.altered, plan->asked) ||
         !schema_equal(before->schema, version->schema))) {
        if (!plan_answer(plan, before, error))
            return false;
        plan->asked = INTERVAL_NONE;
    }
    Interval asked = interval_intersect(role.asked, plan->selection->times);
    if (!interval_is_empty(asked))
        plan->asked = interval_join(plan->asked, asked);
    return true;
}

GArray *release_plan(Store *store, const Version *last, const Selection *selection, GError **error)
{
    g_autoptr(Txn) txn = txn_begin_read(store, error);
    g_autoptr(GArray) numbers = txn ? version_list(store, last->dataset, error) : NULL;
    if (!numbers)
        return NULL;
    g_auto(Planner) plan = {.store = store,
                            .last = last,
                            .selection = selection,
                            .excerpts = g_array_new(false, false, sizeof(Excerpt)),
                            .asked = INTERVAL_NONE};
    g_array_set_clear_func(plan.excerpts, excerpt_clear);

    g_autoptr(Version) before = NULL;
    for (size_t i = 0; i < numbers->len && g_array_index(numbers, int64_t, i) <= last->number;
         i++) {
        g_autoptr(Version) version =
            version_load(store, last->dataset, g_array_index(numbers, int64_t, i), error);
        if (!version || !cancel_check(error) || !plan_step(&plan, before, version, error))
            return NULL;
        g_clear_pointer(&before, version_free);
        before = g_steal_pointer(&version);
    }
    if (!plan_answer(&plan, last, error))
        return NULL;
    plan_mark_other_units(&plan);
    if (plan.reason && !plan_refuse(&plan, error))
        return NULL;
    return g_steal_pointer(&plan.excerpts);
}
