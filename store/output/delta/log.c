/*
 * A table is its newest whole checkpoint, and then each commit after that. Nothing is ever deleted
 * from the log here, but other engines delete what comes before a checkpoint.
 */
#include "store/output/delta/log.h"

#include <inttypes.h>

#include "store/output/delta/checkpoint.h"

enum {
    VERSION_DIGITS = 20,
    PART_DIGITS = 10,
    FILE_BYTES_MAX = 1 << 30,
    USUAL_INTERVAL = 10,
    USUAL_RETENTION_HOURS = 7 * 24,
};

json_int_t delta_now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

static char *log_key(int64_t version, const char *ending)
{
    return g_strdup_printf(DELTA_LOG_FOLDER "/%0*" PRId64 ".%s", VERSION_DIGITS, version, ending);
}

void delta_log_clear(DeltaLog *log)
{
    g_clear_pointer(&log->protocol, json_decref);
    g_clear_pointer(&log->metadata, json_decref);
    g_clear_pointer(&log->files, json_decref);
    g_clear_pointer(&log->removed, json_decref);
    g_clear_pointer(&log->transactions, json_decref);
}

static void log_restart(DeltaLog *log)
{
    delta_log_clear(log);
    log->checkpoint = -1;
    log->files = json_object();
    log->removed = json_object();
    log->transactions = json_object();
}

const char *delta_log_setting(const DeltaLog *log, const char *name)
{
    return json_string_value(
        json_object_get(json_object_get(log->metadata, "configuration"), name));
}

static void keep_newest(json_t **kept, json_t *action)
{
    if (!json_is_object(action))
        return;
    json_decref(*kept);
    *kept = json_incref(action);
}

/* Writers differ in which characters of a path they escape. False if there is no valid path. */
static bool file_move(json_t *action, json_t *from, json_t *to)
{
    g_autofree char *path =
        g_uri_unescape_string(json_string_value(json_object_get(action, "path")), NULL);
    if (!path || json_object_set(to, path, action) != 0)
        return false;
    json_object_del(from, path);
    return true;
}

static bool action_apply(DeltaLog *log, json_t *action)
{
    keep_newest(&log->protocol, json_object_get(action, "protocol"));
    keep_newest(&log->metadata, json_object_get(action, "metaData"));
    json_t *add = json_object_get(action, "add"), *remove = json_object_get(action, "remove");
    json_t *transaction = json_object_get(action, "txn");
    const char *application = json_string_value(json_object_get(transaction, "appId"));
    if (application)
        json_object_set(log->transactions, application, transaction);
    if (json_is_object(add))
        return file_move(add, log->removed, log->files);
    return json_is_object(remove) ? file_move(remove, log->files, log->removed)
                                  : json_is_object(action);
}

/* An element for each line: null if that is not JSON, and an empty object if it is blank. */
static json_t *commit_read(const DeltaLog *log, const char *key, GError **error)
{
    g_autoptr(GBytes) file = remote_get(log->remote, key, FILE_BYTES_MAX, error);
    if (!file)
        return NULL;
    json_t *actions = json_array();
    size_t size;
    const char *text = g_bytes_get_data(file, &size);
    for (size_t start = 0, end; start < size; start = end + 1) {
        const char *newline = memchr(text + start, '\n', size - start);
        end = newline ? (size_t)(newline - text) : size;
        while (start < end && g_ascii_isspace(text[start]))
            start++;
        json_t *action = start == end ? json_object()
                                      : json_loadb(text + start, end - start, JSON_ALLOW_NUL, NULL);
        json_array_append_new(actions, action ?: json_null());
    }
    return actions;
}

static bool actions_apply(DeltaLog *log, json_t *actions, const char *key, GError **error)
{
    for (size_t i = 0; i < json_array_size(actions); i++)
        if (!action_apply(log, json_array_get(actions, i)))
            return fail(error, ERROR_DAMAGED, "%s/%s:%zu: not a Delta action",
                        remote_location(log->remote), key, i + 1);
    return true;
}

static bool commits_replay(DeltaLog *log, GError **error)
{
    for (int64_t done = log->checkpoint; done < log->version; done++) {
        g_autofree char *key = log_key(done + 1, "json");
        g_autoptr(GError) cause = NULL;
        g_autoptr(json_t) actions = commit_read(log, key, &cause);
        if (error_is(cause, ERROR_NOT_FOUND))
            return fail(error, ERROR_DAMAGED,
                        "%s: commit %" PRId64 " is gone from the log, and no checkpoint that "
                        "seriesfs can read takes its place; export to a new directory",
                        remote_location(log->remote), done + 1);
        if (!error_pass(error, &cause) || !actions_apply(log, actions, key, error))
            return false;
    }
    return true;
}

/* -1 unless @name is that of a version's file. */
static int64_t name_version(const char *name)
{
    bool is_numbered = strspn(name, G_CSET_DIGITS) == VERSION_DIGITS && name[VERSION_DIGITS] == '.';
    return is_numbered ? MIN(g_ascii_strtoll(name, NULL, 10), INT64_MAX - 1) : -1;
}

/* The keys of the checkpoint that starts with the file @name; NULL unless there is a whole one. */
static GStrv checkpoint_keys(char *const *names, const char *name)
{
    static const char FIRST_PART[] = "checkpoint.0000000001.";
    int64_t version = name_version(name);
    const char *ending = version < 0 ? "" : name + VERSION_DIGITS + 1;
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    bool is_single = g_str_equal(ending, "checkpoint.parquet");
    int64_t parts = g_str_has_prefix(ending, FIRST_PART)
                        ? g_ascii_strtoll(ending + strlen(FIRST_PART), NULL, 10)
                        : is_single;
    for (int64_t part = 1; part <= parts; part++) {
        g_autofree char *numbered =
            g_strdup_printf("checkpoint.%0*" PRId64 ".%0*" PRId64 ".parquet", PART_DIGITS, part,
                            PART_DIGITS, parts);
        g_autofree char *key = log_key(version, is_single ? ending : numbered);
        if (!g_strv_contains((const char *const *)names, key + strlen(DELTA_LOG_FOLDER "/")))
            return NULL;
        g_strv_builder_add(keys, key);
    }
    return parts > 0 ? g_strv_builder_end(keys) : NULL;
}

/* Fails as ERROR_DAMAGED if the fault is the checkpoint's own. */
static bool checkpoint_replay(DeltaLog *log, char *const *keys, const char *scratch_directory,
                              GError **error)
{
    for (; *keys; keys++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GBytes) file = remote_get(log->remote, *keys, FILE_BYTES_MAX, &cause);
        g_autoptr(json_t) actions = file ? checkpoint_parse(file, scratch_directory, &cause) : NULL;
        if (file && error_is(cause, ERROR_REFUSED))
            return fail(error, ERROR_DAMAGED, "%s/%s: %s", remote_location(log->remote), *keys,
                        cause->message);
        if (!error_pass(error, &cause) || !actions_apply(log, actions, *keys, error))
            return false;
    }
    return true;
}

bool delta_log_read(DeltaLog *log, Remote *remote, const char *scratch_directory, GError **error)
{
    g_auto(GStrv) names = remote_list(remote, DELTA_LOG_FOLDER, NULL, error);
    if (!names)
        return false;
    /* Goes by every file, as a checkpoint may outlast the commit that it was made from. */
    *log = (DeltaLog){.remote = remote, .version = -1};
    for (char **name = names; *name; name++)
        log->version = MAX(log->version, name_version(*name));

    /* What came before a damaged checkpoint may still be there. */
    g_autoptr(GError) damage = NULL;
    log_restart(log);
    for (size_t i = g_strv_length(names); log->checkpoint < 0 && i-- > 0;) {
        g_auto(GStrv) keys = checkpoint_keys(names + i, names[i]);
        g_autoptr(GError) cause = NULL;
        if (keys && checkpoint_replay(log, keys, scratch_directory, &cause)) {
            log->checkpoint = name_version(names[i]);
        } else if (error_is(cause, ERROR_DAMAGED)) {
            damage = damage ?: g_steal_pointer(&cause);
            log_restart(log);
        } else if (cause) {
            return error_pass(error, &cause);
        }
    }
    if (commits_replay(log, error))
        return true;
    if (damage)
        g_prefix_error(error, "%s; ", damage->message);
    return false;
}

static GBytes *commit_print(json_t *actions)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(actions); i++) {
        g_autofree char *line = json_dumps(json_array_get(actions, i), JSON_COMPACT);
        g_string_append_c(g_string_append(text, line), '\n');
    }
    return g_string_free_to_bytes(text);
}

static bool commit_is_export(const DeltaLog *log, const char *key)
{
    g_autoptr(json_t) actions = commit_read(log, key, NULL);
    json_t *info = json_object_get(json_array_get(actions, 0), "commitInfo");
    const char *engine = json_string_value(json_object_get(info, "engineInfo"));
    return engine && g_str_has_prefix(engine, DELTA_ENGINE_PREFIX);
}

bool delta_log_commit(DeltaLog *log, json_t *actions, GError **error)
{
    const char *location = remote_location(log->remote);
    g_autofree char *key = log_key(log->version + 1, "json");
    g_autoptr(GBytes) text = commit_print(actions);
    g_autoptr(GError) cause = NULL;
    if (remote_create(log->remote, key, text, &cause)) {
        log->version++;
        return actions_apply(log, actions, key, error);
    }
    if (error_is(cause, ERROR_EXISTS))
        return fail(error, commit_is_export(log, key) ? ERROR_EXISTS : ERROR_BUSY,
                    "%s: another writer changed the table meanwhile; export again", location);
    return fail(error, error_code(cause),
                "%s; the table's history shows whether Delta version %" PRId64 " was added",
                cause->message, log->version + 1);
}

/* How long the log must remember a removed file for VACUUM. For good, if that is not understood. */
static json_int_t retention_millis(const DeltaLog *log)
{
    const char *setting = delta_log_setting(log, "delta.deletedFileRetentionDuration");
    const json_int_t hour = G_TIME_SPAN_HOUR / G_TIME_SPAN_MILLISECOND;
    if (!setting)
        return USUAL_RETENTION_HOURS * hour;
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(?:interval\\s+)?(\\d{1,6})\\s+(hour|day|week)s?\\s*$", setting, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 3)
        return delta_now();
    char unit = g_ascii_tolower(*parts[2]);
    return g_ascii_strtoll(parts[1], NULL, 10) * hour *
           (unit == 'w'   ? 7 * 24
            : unit == 'd' ? 24
                          : 1);
}

static void file_action_add(json_t *actions, const char *kind, json_t *action)
{
    json_t *copy = json_copy(action);
    json_object_set_new(copy, "dataChange", json_false());
    json_array_append_new(actions, json_pack("{so}", kind, copy));
}

static json_t *log_actions(const DeltaLog *log)
{
    json_t *actions =
        json_pack("[{sO} {sO}]", "protocol", log->protocol, "metaData", log->metadata);
    json_int_t expired = delta_now() - retention_millis(log);
    const char *name;
    json_t *action;
    json_object_foreach(log->transactions, name, action)
        json_array_append_new(actions, json_pack("{sO}", "txn", action));
    json_object_foreach(log->files, name, action)
        file_action_add(actions, "add", action);
    json_object_foreach(log->removed, name, action)
        if (json_integer_value(json_object_get(action, "deletionTimestamp")) >= expired)
            file_action_add(actions, "remove", action);
    return actions;
}

bool delta_log_checkpoint(DeltaLog *log, GError **error)
{
    int64_t interval =
        g_ascii_strtoll(delta_log_setting(log, "delta.checkpointInterval") ?: "", NULL, 10);
    if (log->version - MAX(log->checkpoint, 0) < (interval > 0 ? interval : USUAL_INTERVAL))
        return true;
    g_autoptr(json_t) actions = log_actions(log);
    g_autoptr(GBytes) file = checkpoint_print(actions, error);
    g_autofree char *key = log_key(log->version, "checkpoint.parquet");
    if (!file || !remote_create(log->remote, key, file, error))
        return false;

    /* Trino finds a checkpoint only through this. */
    g_autoptr(json_t) note = json_pack("[{sI sI}]", "version", (json_int_t)log->version, "size",
                                       (json_int_t)json_array_size(actions));
    g_autoptr(GBytes) text = commit_print(note);
    return remote_put(log->remote, DELTA_LOG_FOLDER "/_last_checkpoint", text, error);
}
