#include "fs/job/export.h"

#include <inttypes.h>

#include "fs/job/target.h"
#include "store/output/delta/delta.h"

static const struct {
    const char *name, *done;
} METHODS[] = {
    [SQL_OVERWRITE] = {"overwrite", "exported"},
    [SQL_APPEND] = {"append", "appended"},
    [SQL_MIRROR] = {"mirror", "mirrored"},
};

bool export_parse_method(const char *name, SqlMethod *method, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(METHODS); i++) {
        if (g_str_equal(name, METHODS[i].name)) {
            *method = (SqlMethod)i;
            return true;
        }
    }
    return fail(error, ERROR_USAGE, "the method is overwrite, append or mirror, not \"%s\"", name);
}

bool export_check(const Export *export, GError **error)
{
    if (export->table && export->endpoint->kind != ENDPOINT_SERVER)
        return fail(error, ERROR_USAGE, "%s is not a server, so no table can be named",
                    export->endpoint->name);
    if (export->recreate &&
        (export->method == SQL_APPEND || export->endpoint->kind != ENDPOINT_SERVER))
        return fail(error, ERROR_USAGE, "recreate is only for overwriting a table on a server");
    return export->endpoint->kind != ENDPOINT_FILE ||
           export_file_check(export->endpoint->path, error);
}

Source *export_open_rows(void *snapshot, G_GNUC_UNUSED GError **error)
{
    return cursor_open(snapshot, INTERVAL_ALL, NULL);
}

/* Each of these two adds what it has to say to @result and @notes. */
static bool to_server(const Export *export, const char *dataset, Snapshot *snapshot, json_t *result,
                      GString *notes, GError **error)
{
    const Version *version = snapshot->version;
    g_autofree char *name = export_name_version(version);
    const SqlRows rows = {export_open_rows, snapshot, version->schema,    version->rows,
                          version->times,   name,     export_open_changes};
    g_autofree char *table = export->table ? g_strdup(export->table) : sql_quote_table(dataset);
    SqlSent sent = {.notes = notes};
    if (!sql_export(export->endpoint->address, table, export->method, export->recreate, &rows,
                    &sent, error))
        return false;
    json_object_set_new(result, "table", json_string(table));
    json_object_set_new(result, "sent", json_integer(sent.rows));
    if (sent.only_changes)
        json_object_set_new(result, "deleted", json_integer(sent.deleted));
    return true;
}

static bool to_delta(const Export *export, const char *dataset, Snapshot *snapshot, json_t *result,
                     GString *notes, GError **error)
{
    DeltaResult delta;
    if (!delta_export(snapshot, dataset, export->endpoint->path,
                      export->method == SQL_APPEND ? DELTA_APPEND : DELTA_OVERWRITE, &delta, error))
        return false;
    json_object_update_new(result,
                           json_pack("{sI sI sI sI}", "delta_version", (json_int_t)delta.version,
                                     "files_written", (json_int_t)delta.files_written, "files_kept",
                                     (json_int_t)delta.files_kept, "files_removed",
                                     (json_int_t)delta.files_removed));
    g_string_printf(notes,
                    "Delta version %" PRId64 "; files: %" PRId64 " written, %" PRId64
                    " kept, %" PRId64 " removed",
                    delta.version, delta.files_written, delta.files_kept, delta.files_removed);
    return true;
}

/* Completes @result, and sets @words to what the log says of it. */
static Outcome *describe(const Export *export, const char *dataset, const Version *version,
                         json_t *result, const char *notes, GString *words)
{
    g_autofree char *endpoint = g_utf8_make_valid(export->endpoint->name, -1);
    json_object_update_new(
        result, json_pack("{ss ss ss sI sI ss ss ss}", "dataset", dataset, "action", "export",
                          "result", "exported", "version", (json_int_t)version->number, "rows",
                          (json_int_t)version->rows, "method", METHODS[export->method].name, "to",
                          endpoint, "notes", notes));

    const char *table = json_string_value(json_object_get(result, "table"));
    g_string_printf(words, "%s version %" PRId64 ", %" PRId64 " %s, to ",
                    METHODS[export->method].done, version->number, version->rows,
                    version->rows == 1 ? "row" : "rows");
    if (table)
        g_string_append_printf(words, "table %s at ", table);
    g_string_append(words, endpoint);
    if (*notes)
        g_string_append_printf(words, " (%s)", notes);
    return outcome_new(json_incref(result), g_strconcat(dataset, ": ", words->str, NULL));
}

static Outcome *send_version(const Export *export, Store *store, const char *name, GString *words,
                             GError **error)
{
    int64_t number = 0;
    g_autoptr(Dataset) dataset = target_find_version(store, name, &number, error);
    g_autoptr(Snapshot) snapshot =
        dataset ? snapshot_open(store, dataset->id, number, error) : NULL;
    if (!snapshot)
        return NULL;

    g_autoptr(json_t) result = json_object();
    g_autoptr(GString) notes = g_string_new(NULL);
    bool done;
    if (export->endpoint->kind == ENDPOINT_SERVER)
        done = to_server(export, dataset->name, snapshot, result, notes, error);
    else if (export->endpoint->kind == ENDPOINT_DELTA)
        done = to_delta(export, dataset->name, snapshot, result, notes, error);
    else
        done = export_file(export->endpoint->path, export->method == SQL_APPEND, snapshot, error);
    return done ? describe(export, dataset->name, snapshot->version, result, notes->str, words)
                : NULL;
}

void export_log(const Export *export, Store *store, const char *name, Result result,
                const char *notes)
{
    g_autofree char *bare = target_bare_name(store, name);
    Origin origin =
        job_origin("export", export->endpoint ? export->endpoint->name : NULL, export->message);
    job_log(store, bare, &origin, result, notes);
}

Outcome *export_dataset(const Export *export, Store *store, const char *name, GError **error)
{
    g_autoptr(GString) words = g_string_new(NULL);
    Outcome *outcome = send_version(export, store, name, words, error);
    export_log(export, store, name, outcome ? RESULT_UNCHANGED : RESULT_REJECTED,
               outcome ? words->str : (*error)->message);
    return outcome;
}
