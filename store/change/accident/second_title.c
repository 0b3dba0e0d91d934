/*
 * Titles are not stored with the rows, so a memo for each series tells which source sent which
 * period. A source may correct its own period and may follow another, as when a logger is swapped.
 */
#include "store/change/accident/second_title.h"

#include <inttypes.h>

#include "store/change/accident/checks.h"
#include "store/change/accident/identity.h"
#include "store/db/memo_age.h"

#define SOURCES_PREFIX "sources/"

enum {
    PERIODS_MOST = 32
};

/*
 * A memo is {"periods": [...]}. Once a source has taken rows from another, it also has the periods
 * from "before" that, the last "version" in which those held, and the id of the "log" entry up to
 * which nothing has been undone since.
 *
 * The periods are a list of [from, to, identity], the latest last, with the times in seconds.
 */
static Interval period_times(const json_t *period)
{
    return (Interval){json_integer_value(json_array_get(period, 0)),
                      json_integer_value(json_array_get(period, 1))};
}

static json_t *period_identity(const json_t *period)
{
    return json_array_get(period, 2);
}

static void periods_add(json_t *periods, Interval times, json_t *identity)
{
    if (!interval_is_empty(times))
        json_array_append_new(
            periods, json_pack("[IIO]", (json_int_t)times.from, (json_int_t)times.to, identity));
}

static Interval in_seconds(const Inspection *inspection, Interval times)
{
    int64_t ticks = time_ticks_per_second(&inspection->draft->schema->time);
    if (interval_is_empty(times))
        return INTERVAL_NONE;
    return (Interval){floor_divide(times.from, ticks), floor_divide(times.to - 1, ticks) + 1};
}

/* The identity of another source that has rows in @lost, unless @identity has been there too. */
static json_t *periods_rival(const json_t *periods, json_t *identity, Interval lost)
{
    json_t *rival = NULL;
    for (size_t i = 0; i < json_array_size(periods); i++) {
        const json_t *period = json_array_get(periods, i);
        Interval times = period_times(period);
        if (identity_difference(identity, period_identity(period)))
            rival = interval_overlaps(times, lost) ? period_identity(period) : rival;
        else if (times.from <= lost.from && lost.to <= times.to)
            return NULL;
    }
    return rival;
}

/* @periods, after @identity has sent @times. Others no longer have what it has @taken. */
static json_t *periods_after(const json_t *periods, json_t *identity, Interval times,
                             Interval taken)
{
    json_t *after = json_array();
    size_t count = json_array_size(periods);
    for (size_t i = count > PERIODS_MOST ? count - PERIODS_MOST : 0; i < count; i++) {
        const json_t *period = json_array_get(periods, i);
        Interval old = period_times(period);
        json_t *source = period_identity(period);
        if (json_equal(source, identity) && (i + 1 == count || interval_overlaps(old, times))) {
            times = interval_join(times, old);
        } else if (interval_overlaps(old, taken)) {
            periods_add(after, (Interval){old.from, taken.from}, source);
            periods_add(after, (Interval){taken.to, old.to}, source);
        } else {
            periods_add(after, old, source);
        }
    }
    periods_add(after, times, identity);
    return after;
}

static void report(Inspection *inspection, const SentInput *input, json_t *identity, json_t *rival)
{
    const char *label = identity_difference(identity, rival);
    inspection_report(inspection, input, NULL,
                      "its title lines have the %s \"%s\", and it would %s rows that came "
                      "with \"%s\". If that is a second series, give it a dataset of its own, or "
                      "save each source into its own updates/where/station/NAME/ (--where "
                      "station=NAME) of a new dataset",
                      label, json_string_value(json_object_get(identity, label)),
                      inspection_passes_over(inspection) ? "lose its rows to" : "overwrite",
                      json_string_value(json_object_get(rival, label)));
}

/* Where the input contends with other rows: stored ones, or those of an earlier input. */
static Interval times_lost(const Inspection *inspection, size_t index)
{
    const SentInput *input = inspection_input(inspection, index);
    Interval lost = interval_intersect(inspection->stats->overwritten_times, input->times);
    if (inspection_removed(inspection) && !inspection->stats->counts.unchanged)
        lost = interval_join(lost, inspection->stats->touched);
    if (inspection_passes_over(inspection))
        lost = input->times;
    for (size_t i = 0; i < index && inspection->inputs_overlap; i++) {
        const SentInput *earlier = inspection_input(inspection, i);
        if (interval_overlaps(earlier->times, input->times) &&
            earlier->first_series == input->first_series)
            lost = interval_join(lost, interval_intersect(earlier->times, input->times));
    }
    return in_seconds(inspection, lost);
}

static void note_undoing(const LogEntry *entry, void *undone)
{
    *(bool *)undone |= entry->result == RESULT_COMMITTED && (g_str_equal(entry->action, "revert") ||
                                                             g_str_equal(entry->action, "retract"));
}

static void memo_go_back(json_t *memo)
{
    json_object_set(memo, "periods", json_object_get(memo, "before"));
    json_object_del(memo, "before");
}

/* After a revert or a retraction, the first source may have its rows back. */
static bool memo_follow_log(json_t *memo, Store *store, const Dataset *dataset, GError **error)
{
    if (!json_object_get(memo, "before"))
        return true;
    bool undone = false;
    if (!log_each(store, dataset->id, json_integer_value(json_object_get(memo, "log")),
                  dataset->last_log, note_undoing, &undone, error))
        return false;
    json_object_set_new(memo, "log", json_integer(dataset->last_log));
    if (undone)
        memo_go_back(memo);
    return true;
}

static bool check_input(Inspection *inspection, size_t index, json_t *identity, GError **error)
{
    const SentInput *input = inspection_input(inspection, index);
    Draft *draft = inspection->draft;
    g_autofree char *name = g_strdup_printf(SOURCES_PREFIX "%" PRIx64, input->first_series);
    g_autofree char *old = NULL;
    if (!draft_memo_get(draft, name, &old, error))
        return false;
    g_autoptr(json_t) memo = json_loads(old ?: "", 0, NULL) ?: json_object();
    if (!memo_follow_log(memo, draft->store, draft->dataset, error))
        return false;

    json_t *periods = json_object_get(memo, "periods");
    Interval lost = times_lost(inspection, index);
    json_t *rival = periods_rival(periods, identity, lost);
    if (rival) {
        report(inspection, input, identity, rival);
        json_object_set(memo, "before", periods);
        json_object_set_new(memo, "version", json_integer(draft->dataset->head));
        json_object_set_new(memo, "log", json_integer(draft->dataset->last_log));
    }
    Interval within = interval_is_empty(inspection->cleared) ? INTERVAL_ALL : inspection->cleared;
    Interval sent = in_seconds(inspection, interval_intersect(input->times, within));
    Interval taken = rival ? interval_join(sent, lost) : INTERVAL_NONE;
    json_object_set_new(memo, "periods", periods_after(periods, identity, sent, taken));
    g_autofree char *new = json_dumps(memo, JSON_COMPACT);
    if (g_strcmp0(new, old) != 0)
        draft_memo_set(draft, name, new);
    return true;
}

bool check_second_title(Inspection *inspection, GError **error)
{
    const SentInput *input;
    for (size_t i = 0; inspection->mode != MODE_DELETE && (input = inspection_input(inspection, i));
         i++) {
        g_autoptr(json_t) identity =
            input->file.titles ? identity_of_titles(input->file.titles) : NULL;
        if (identity && !check_input(inspection, i, identity, error))
            return false;
    }
    return true;
}

bool titles_inherit(Draft *clone, const Dataset *model, int64_t number, GError **error)
{
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!memos_load(clone->store, model->id, SOURCES_PREFIX, memos, error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        g_autoptr(json_t) memo = json_loads(value, 0, NULL);
        if (!memo_follow_log(memo, clone->store, model, error))
            return false;
        if (json_object_get(memo, "before") &&
            number <= json_integer_value(json_object_get(memo, "version")))
            memo_go_back(memo);
        /* The rest speaks of the model's log and versions, which the clone cannot undo. */
        g_autoptr(json_t) own = json_pack("{sO*}", "periods", json_object_get(memo, "periods"));
        g_autofree char *text = json_dumps(own, JSON_COMPACT);
        draft_memo_set(clone, name, text);
    }
    return true;
}
