#include "fs/job/export.h"

#include <inttypes.h>

#include "fs/job/target.h"
#include "fs/tree/computed.h"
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
    if (export->select &&
        (export->method == SQL_MIRROR || export->endpoint->kind == ENDPOINT_DELTA))
        return fail(error, ERROR_USAGE,
                    "a mirror or a Delta table follows whole versions, and takes no selection");
    return export->endpoint->kind != ENDPOINT_FILE ||
           export_file_check(export->endpoint->path, error);
}

static Source *open_version(void *snapshot, G_GNUC_UNUSED GError **error)
{
    return cursor_open(snapshot, INTERVAL_ALL, NULL);
}

static void export_rows_clear(ExportRows *rows)
{
    if (rows->open == computed_open_rows)
        computed_free(rows->data);
    g_free(rows->selectors);
    schema_unref(rows->schema);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportRows, export_rows_clear)

static ExportRows rows_of_version(Snapshot *snapshot)
{
    const Version *version = snapshot->version;
    return (ExportRows){
        snapshot,      g_strdup(""),  open_version, snapshot, schema_ref(version->schema),
        version->rows, version->times};
}

/* Reads them once, since a table is planned by their count and their times. */
static bool rows_narrow(ExportRows *rows, const char *select, GError **error)
{
    g_auto(GStrv) given = g_strsplit(select, "/", -1);
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    for (char **name = given; *name; name++)
        if (**name)
            g_ptr_array_add(names, *name);
    g_free(rows->selectors);
    rows->selectors = g_strjoinv("/", (char **)names->pdata);
    g_ptr_array_add(names, "data.csv");
    Computed *computed = computed_find(rows->snapshot->store, rows->snapshot->version,
                                       (const char *const *)names->pdata, error);
    if (!computed)
        return false;
    rows->open = computed_open_rows;
    rows->data = computed;
    if (computed_is_folder(computed))
        return fail(error, ERROR_NOT_FOUND, "the last selector lacks its value");

    g_autoptr(Source) source = computed_open_rows(computed, error);
    if (!source)
        return false;
    schema_unref(rows->schema);
    rows->schema = schema_ref(source->schema);
    rows->count = 0;
    rows->times = INTERVAL_NONE;
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return true;
        rows->count += (int64_t)block->rows;
        rows->times = interval_join(rows->times, block_times(block));
    }
}

/* Each of these two adds what it has to say to @result and @notes. */
static bool to_server(const Export *export, const char *dataset, const ExportRows *from,
                      json_t *result, GString *notes, GError **error)
{
    /* A later mirror must not take a selection for the whole version. */
    g_autofree char *name =
        export->select ? g_strdup("0 selection") : export_name_version(from->snapshot->version);
    const SqlRows rows = {from->open,  from->data, from->schema,       from->count,
                          from->times, name,       export_open_changes};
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
    g_autoptr(GError) cause = delta.checkpoint_error;
    if (cause) {
        g_autofree char *why = g_utf8_make_valid(cause->message, -1);
        notes_add(notes, "its checkpoint failed: %s", why);
    }
    return true;
}

/* Completes @result, and sets @words to what the log says of it. */
static Outcome *describe(const Export *export, const char *dataset, const ExportRows *rows,
                         json_t *result, const char *notes, GString *words)
{
    const Version *version = rows->snapshot->version;
    g_autofree char *endpoint = g_utf8_make_valid(export->endpoint->name, -1);
    json_object_update_new(
        result, json_pack("{ss ss ss sI sI ss ss ss}", "dataset", dataset, "action", "export",
                          "result", "exported", "version", (json_int_t)version->number, "rows",
                          (json_int_t)rows->count, "method", METHODS[export->method].name, "to",
                          endpoint, "notes", notes));

    const char *table = json_string_value(json_object_get(result, "table"));
    g_string_printf(words, "%s version %" PRId64 ", %" PRId64 " %s, to ",
                    METHODS[export->method].done, version->number, rows->count,
                    rows->count == 1 ? "row" : "rows");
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
    g_auto(ExportRows) rows = rows_of_version(snapshot);
    if (export->select && !rows_narrow(&rows, export->select, error))
        return NULL;
    if (*rows.selectors) {
        g_autofree char *shown = g_utf8_make_valid(rows.selectors, -1);
        notes_add(notes, "only %s", shown);
    }
    bool done;
    if (export->endpoint->kind == ENDPOINT_SERVER)
        done = to_server(export, dataset->name, &rows, result, notes, error);
    else if (export->endpoint->kind == ENDPOINT_DELTA)
        done = to_delta(export, dataset->name, snapshot, result, notes, error);
    else
        done = export_file(export->endpoint->path, export->method == SQL_APPEND, &rows, error);
    return done ? describe(export, dataset->name, &rows, result, notes->str, words) : NULL;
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
