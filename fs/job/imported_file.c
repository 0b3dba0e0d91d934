#include "fs/job/imported_file.h"

#include "store/change/intake/scope.h"

char *imported_file_memo(Store *store, const char *dataset, const char *path, const Change *change)
{
    g_autoptr(Dataset) known = dataset_find(store, dataset, NULL);
    if (change->interval || scope_narrows(change->scope) ||
        (known && known->head && change->mode != MODE_REPLACE))
        return NULL;

    g_autoptr(json_t) set = json_object();
    for (char *const *setting = change->overrides; setting && *setting; setting++) {
        g_autofree char *key = g_strstrip(g_strndup(*setting, strcspn(*setting, "=")));
        if (!settings_is_dataset_key(key))
            json_object_set_new(set, key, json_string(*setting));
    }
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(json_t) memo =
        json_pack("{s{ss ss sO} sI}", "terms", "from", absolute, "mode", mode_name(change->mode),
                  "set", set, "after", (json_int_t)(known ? known->last_log : 0));
    return memo ? json_dumps(memo, JSON_COMPACT) : NULL;
}

typedef struct {
    char *name;
    bool is_alone;
} Sender;

static void visit_entry(const LogEntry *entry, void *data)
{
    Sender *sender = data;
    if (entry->result == RESULT_COMMITTED && (entry->counts.added || entry->counts.changed) &&
        !g_str_equal(entry->source, sender->name))
        sender->is_alone = false;
}

bool imported_file_recall(Store *store, const Dataset *dataset, json_t **terms, bool *is_alone,
                          GError **error)
{
    g_autofree char *text = NULL;
    *terms = NULL;
    if (!memo_get(store, dataset->id, IMPORTED_FILE_MEMO, &text, error))
        return false;
    g_autoptr(json_t) memo = text ? json_loads(text, 0, NULL) : NULL;
    const char *path = json_string_value(json_object_get(json_object_get(memo, "terms"), "from"));
    if (!path)
        return true;

    g_autofree char *name = g_path_get_basename(path);
    Sender sender = {name, true};
    if (!log_each(store, dataset->id, json_integer_value(json_object_get(memo, "after")),
                  dataset->last_log, visit_entry, &sender, error))
        return false;
    *is_alone = sender.is_alone;
    *terms = json_incref(json_object_get(memo, "terms"));
    return true;
}
