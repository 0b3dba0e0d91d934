#include "fs/job/imported_file.h"

#include "store/change/intake/scope.h"

static char *memo_print(json_t *terms, int64_t after)
{
    g_autoptr(json_t) memo = json_pack("{sO sI}", "terms", terms, "after", (json_int_t)after);
    return memo ? json_dumps(memo, JSON_COMPACT) : NULL;
}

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
    g_autoptr(json_t) terms =
        json_pack("{ss ss sO}", "from", absolute, "mode", mode_name(change->mode), "set", set);
    return memo_print(terms, known ? known->last_log : 0);
}

bool imported_file_recall(Store *store, int64_t dataset, ImportedFile *file, GError **error)
{
    g_autofree char *text = NULL;
    if (!memo_get(store, dataset, IMPORTED_FILE_MEMO, &text, error))
        return false;
    g_autoptr(json_t) memo = text ? json_loads(text, 0, NULL) : NULL;
    json_t *terms = json_object_get(memo, "terms");
    if (json_is_string(json_object_get(terms, "from")))
        *file =
            (ImportedFile){json_incref(terms), json_integer_value(json_object_get(memo, "after"))};
    return true;
}

typedef struct {
    const char *own_source; /* NULL after the first entry */
    bool is_alone;
} Visitor;

/* Only the first entry is the file's own: a later file of its name may have held other rows. */
static void visit_entry(const LogEntry *entry, void *data)
{
    Visitor *visitor = data;
    if (entry->result == RESULT_COMMITTED && (entry->counts.added || entry->counts.changed) &&
        !(visitor->own_source && g_str_equal(entry->source, visitor->own_source)))
        visitor->is_alone = false;
    visitor->own_source = NULL;
}

bool imported_file_is_alone(const ImportedFile *file, Store *store, const char *dataset,
                            bool *is_alone, GError **error)
{
    g_autoptr(Dataset) known = dataset_find(store, dataset, error);
    g_autofree char *name =
        g_path_get_basename(json_string_value(json_object_get(file->terms, "from")));
    Visitor visitor = {name, true};
    if (!known ||
        !log_each(store, known->id, file->after, known->last_log, visit_entry, &visitor, error))
        return false;
    *is_alone = visitor.is_alone;
    return true;
}

char *imported_file_renew(const ImportedFile *file, Store *store, const char *dataset,
                          json_t *terms, const Change *change)
{
    g_autoptr(Dataset) known = dataset_find(store, dataset, NULL);
    bool replaces_all = known && change->mode == MODE_REPLACE && !change->interval;
    return memo_print(terms, replaces_all ? known->last_log : file->after);
}
