/* The memo is a JSON array, oldest first. Having no mark is safe: all rows are then asked for. */
#include "store/change/pull_mark.h"

#include "store/db/dataset.h"
#include "store/db/version.h"

static const char MEMO[] = "pull_marks";

enum {
    MARKS_KEPT = 32
};

void pull_mark_clear(PullMark *mark)
{
    g_clear_pointer(&mark->selection, g_free);
    g_clear_pointer(&mark->from, g_free);
    g_clear_pointer(&mark->reached, g_free);
}

static const char *text_of(const json_t *mark, const char *name)
{
    return json_string_value(json_object_get(mark, name));
}

static int64_t version_of(const json_t *mark)
{
    return json_integer_value(json_object_get(mark, "version"));
}

static json_t *marks_load(Store *store, int64_t dataset, GError **error)
{
    g_autofree char *memo = NULL;
    if (!memo_get(store, dataset, MEMO, &memo, error))
        return NULL;
    return (memo ? json_loads(memo, 0, NULL) : NULL) ?: json_array();
}

static bool marks_store(Store *store, int64_t dataset, const json_t *marks, GError **error)
{
    g_autofree char *memo = json_array_size(marks) ? json_dumps(marks, JSON_COMPACT) : NULL;
    return memo_set(store, dataset, MEMO, memo, error);
}

static char *hash_of_version(Store *store, int64_t dataset, int64_t number, GError **error)
{
    g_autoptr(Version) version = version_load(store, dataset, number, error);
    return version ? sha256_print(version->hash) : NULL;
}

/* Drops the newest marks as far as they are of other rows, or their numbers mean other versions. */
static const char *marks_settle(json_t *marks, Store *store, int64_t dataset, const char *selection)
{
    for (size_t count = json_array_size(marks); count; json_array_remove(marks, --count)) {
        const json_t *mark = json_array_get(marks, count - 1);
        if (g_strcmp0(text_of(mark, "selection"), selection) != 0)
            continue;
        g_autofree char *hash = hash_of_version(store, dataset, version_of(mark), NULL);
        if (hash ? g_strcmp0(hash, text_of(mark, "hash")) == 0
                 : version_is_pruned(store, dataset, version_of(mark)))
            return text_of(mark, "value");
    }
    return NULL;
}

bool pull_mark_find(Store *store, int64_t dataset, const char *selection, char **value,
                    GError **error)
{
    g_autoptr(json_t) marks = marks_load(store, dataset, error);
    *value = marks ? g_strdup(marks_settle(marks, store, dataset, selection)) : NULL;
    return marks;
}

bool pull_mark_record(Store *store, int64_t dataset, const PullMark *mark, GError **error)
{
    if (!mark->selection)
        return pull_marks_forget_after(store, dataset, 0, error);
    g_autoptr(Dataset) now = dataset_load(store, dataset, error);
    g_autoptr(json_t) marks = now ? marks_load(store, dataset, error) : NULL;
    if (!marks)
        return false;
    /* The earlier rows may have been taken back while these were on their way. */
    const char *last = marks_settle(marks, store, dataset, mark->selection);
    if (!mark->reached || g_strcmp0(mark->reached, last) == 0 ||
        (mark->from && g_strcmp0(mark->from, last) != 0))
        return true;

    g_autofree char *hash = hash_of_version(store, dataset, now->head, error);
    if (!hash)
        return false;
    if (json_array_size(marks) >= MARKS_KEPT)
        json_array_remove(marks, 0);
    json_array_append_new(marks,
                          json_pack("{ss ss sI ss}", "selection", mark->selection, "value",
                                    mark->reached, "version", (json_int_t)now->head, "hash", hash));
    return marks_store(store, dataset, marks, error);
}

bool pull_marks_forget_after(Store *store, int64_t dataset, int64_t version, GError **error)
{
    g_autoptr(json_t) marks = marks_load(store, dataset, error);
    if (!marks)
        return false;
    size_t had = json_array_size(marks), count = had;
    while (count && version_of(json_array_get(marks, count - 1)) > version)
        json_array_remove(marks, --count);
    return count == had || marks_store(store, dataset, marks, error);
}

bool pull_marks_follow_entry(Store *store, int64_t dataset, const LogEntry *entry, GError **error)
{
    bool takes_back =
        g_strv_contains((const char *[]){"revert", "retract", "clone", NULL}, entry->action) ||
        (g_str_equal(entry->action, "replace") && entry->counts.removed);
    return !takes_back || pull_marks_forget_after(store, dataset, 0, error);
}
