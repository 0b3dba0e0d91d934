/* Completes a pull from the one before it, and carries it out. */
#include "fs/job/pull.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/problems.h"
#include "store/db/query.h"
#include "store/sql/client.h"
#include "store/table/column_settings.h"

static const char MEMO[] = "pull";

static const char *term(const json_t *terms, const char *name)
{
    return json_string_value(json_object_get(terms, name));
}

/* The terms of the dataset's last pull, else of the file that it was imported from, else none. */
static json_t *recall(Store *store, const char *name, ImportedFile *imported, GError **error)
{
    g_autoptr(Dataset) dataset = store ? dataset_find(store, name, NULL) : NULL;
    g_autofree char *memo = NULL;
    if (dataset && (!memo_get(store, dataset->id, MEMO, &memo, error) ||
                    (!memo && !imported_file_recall(store, dataset->id, imported, error))))
        return NULL;
    json_t *terms = json_incref(imported->terms) ?: json_loads(memo ? memo : "{}", 0, NULL);
    if (!terms)
        error_set(error, ERROR_DAMAGED, "the last pull of \"%s\" cannot be read", name);
    return terms;
}

static void inherit(json_t *terms, const json_t *last, const char *name)
{
    if (!json_object_get(terms, name) && json_object_get(last, name))
        json_object_set(terms, name, json_object_get(last, name));
}

/* Rows that are not asked for again would be removed, or never be. */
static bool needs_all_rows(const char *mode)
{
    return !g_strcmp0(mode, mode_name(MODE_REPLACE)) || !g_strcmp0(mode, mode_name(MODE_DELETE));
}

/* The mode is inherited only with the very same rows: replacing by fewer would remove the rest. */
static void complete_terms(Pull *pull, const PullRequest *request, const json_t *last)
{
    if (pull->endpoint->kind == ENDPOINT_SERVER && !request->table && !request->query) {
        const char *names[] = {"query", "table", "columns", "where"};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            inherit(pull->terms, last, names[i]);
        if (!needs_all_rows(request->mode))
            inherit(pull->terms, last, "newer");
        if (!term(pull->terms, "query") && !term(pull->terms, "table")) {
            g_autofree char *table = sql_quote_table(pull->dataset);
            json_object_set_new(pull->terms, "table", json_string(table));
        }
    }
    if (g_strcmp0(request->newer, "") == 0)
        json_object_del(pull->terms, "newer");
    if (request->from || request->table || request->query || request->columns || request->where)
        return;
    inherit(pull->terms, last, "set");
    if (!request->mode && !(term(pull->terms, "newer") && needs_all_rows(term(last, "mode")))) {
        inherit(pull->terms, last, "mode");
        inherit(pull->terms, last, "interval");
    }
    if (request->keeps_interval && !g_strcmp0(request->mode, term(last, "mode")))
        inherit(pull->terms, last, "interval");
}

/* Only [input] keys are remembered. The others are in dataset.ini, where they may be edited. */
static void merge_overrides(Pull *pull, char *const *given)
{
    g_autoptr(json_t) kept = json_object();
    json_object_update(kept, json_object_get(pull->terms, "set"));
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (; given && *given; given++) {
        g_autofree char *key = g_strstrip(g_strndup(*given, strcspn(*given, "=")));
        if (settings_is_dataset_key(key))
            g_strv_builder_add(all, *given);
        else
            json_object_set_new(kept, key, json_string(*given));
    }
    const char *key;
    json_t *setting;
    json_object_foreach(kept, key, setting)
        g_strv_builder_add(all, json_string_value(setting));
    json_object_set(pull->terms, "set", kept);
    pull->overrides = g_strv_builder_end(all);
}

static bool check_terms(Pull *pull, GError **error)
{
    const json_t *terms = pull->terms;
    const char *columns = term(terms, "columns"), *mode = term(terms, "mode");
    bool of_table = term(terms, "table") || columns || term(terms, "where");
    if (pull->endpoint->kind == ENDPOINT_DELTA)
        return fail(error, ERROR_USAGE, "a Delta table can be exported to, but not pulled from");
    if (pull->endpoint->kind == ENDPOINT_FILE &&
        (of_table || term(terms, "query") || term(terms, "newer")))
        return fail(error, ERROR_USAGE, "%s is a file, so it has no tables and takes no SQL",
                    pull->endpoint->name);
    if (of_table && term(terms, "query"))
        return fail(error, ERROR_USAGE,
                    "a --query, also that of the last pull, cannot have --columns or --where: "
                    "give either --table or --query");
    if (term(terms, "newer") && needs_all_rows(mode))
        return fail(error, ERROR_USAGE, "--mode %s needs all the rows, so it cannot have --newer",
                    mode);
    if (columns && (!(pull->columns = settings_split(columns, NULL)) || !pull->columns[0]))
        return fail(error, ERROR_USAGE, "--columns takes names with commas, quoted as in CSV");
    return (!mode || job_parse_mode(mode, &pull->mode, error)) &&
           job_check_change(pull->mode, term(terms, "interval"), pull->overrides, error);
}

/* Stands before each problem in a refusal, so it is short. */
static const char *input_name(const Pull *pull)
{
    if (pull->endpoint->kind == ENDPOINT_FILE)
        return pull->source;
    return term(pull->terms, "table") ?: "query";
}

static char *describe_source(const Pull *pull)
{
    if (pull->endpoint->kind == ENDPOINT_FILE)
        return g_path_get_basename(pull->endpoint->path);
    const char *query = term(pull->terms, "query"), *where = term(pull->terms, "where");
    g_autofree char *what = g_strjoin(" where ", query ?: term(pull->terms, "table"), where, NULL);
    g_autofree char *excerpt = text_excerpt(what, strlen(what));
    return g_strdup_printf("%s (%s)", pull->endpoint->name, excerpt);
}

Pull *pull_new(Store *store, const char *dataset, const PullRequest *request, GError **error)
{
    g_autoptr(Pull) pull = g_new0(Pull, 1);
    pull->file.fd = -1;
    g_autoptr(json_t) last = recall(store, dataset, &pull->imported, error);
    if (!last)
        return NULL;
    const char *from = request->from ?: term(last, "from");
    if (!from) {
        error_set(error, ERROR_NOT_FOUND,
                  "\"%s\" has no source to pull from again; pull it once with --from", dataset);
        return NULL;
    }

    if (request->from)
        g_clear_pointer(&pull->imported.terms, json_decref);
    pull->force = request->force;
    pull->mode_is_given = request->mode;
    pull->dataset = g_strdup(dataset);
    pull->endpoint = endpoint_find(from, error);
    if (!pull->endpoint)
        return NULL;
    pull->terms = json_pack("{ss ss* ss* ss* ss* ss* ss* ss*}", "from", pull->endpoint->name,
                            "table", request->table, "columns", request->columns, "where",
                            request->where, "query", request->query, "newer", request->newer,
                            "mode", request->mode, "interval", request->interval);
    if (!pull->terms) {
        error_set(error, ERROR_REFUSED, "the source's name is not UTF-8");
        return NULL;
    }
    complete_terms(pull, request, last);
    merge_overrides(pull, request->overrides);
    if (!check_terms(pull, error))
        return NULL;
    pull->source = describe_source(pull);
    return g_steal_pointer(&pull);
}

void pull_free(Pull *pull)
{
    g_free(pull->dataset);
    json_decref(pull->terms);
    json_decref(pull->imported.terms);
    g_clear_pointer(&pull->endpoint, endpoint_free);
    g_free(pull->source);
    g_strfreev(pull->columns);
    g_strfreev(pull->overrides);
    g_clear_pointer(&pull->spool, row_spool_free);
    input_file_close(&pull->file);
    pull_mark_clear(&pull->mark);
    g_free(pull);
}

static bool open_file(Pull *pull, GError **error)
{
    const char *path = pull->endpoint->path;
    struct stat status;
    pull->file.name = pull->source;
    pull->file.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (pull->file.fd < 0 || fstat(pull->file.fd, &status) < 0)
        return fail_errno(error, "cannot open %s", path);
    pull->file.size = status.st_size;
    return S_ISREG(status.st_mode) || fail(error, ERROR_REFUSED, "%s is not a regular file", path);
}

/* A name in sources.ini may have come to stand for another server. */
static char *name_selection(const Pull *pull)
{
    const char *names[] = {"table", "columns", "where", "query", "newer"};
    const char *address = pull->endpoint->address->harmless;
    Hasher hasher = hasher_new();
    hasher_add_text(&hasher, address, strlen(address));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *text = term(pull->terms, names[i]) ?: "";
        hasher_add_text(&hasher, text, strlen(text));
    }
    return sha256_print(hasher_finish(&hasher));
}

/* Not in pull_new(), since an earlier step of a recipe may move the mark. */
static bool find_mark(Pull *pull, Store *store, GError **error)
{
    if (!term(pull->terms, "newer"))
        return true;
    pull->mark.selection = name_selection(pull);
    g_autoptr(Dataset) dataset = store ? dataset_find(store, pull->dataset, NULL) : NULL;
    return !dataset ||
           pull_mark_find(store, dataset->id, pull->mark.selection, &pull->mark.from, error);
}

/* An update replaces all the rows of a key, so they must all come together. */
static bool check_newer(const Pull *pull, const ReadContext *context, GError **error)
{
    const char *newer = term(pull->terms, "newer");
    const Schema *known = context->known;
    if (!pull->mark.from || !known || context->settings->duplicates != DUPLICATES_KEEP)
        return true;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < known->count; i++)
        if (!schema_is_key(known, i))
            g_strv_builder_add(names, known->columns[i].name);
    g_auto(GStrv) values = g_strv_builder_end(names);
    return !settings_lists_column(context->settings, values, newer) ||
           fail(error, ERROR_REFUSED,
                "with duplicates = keep, --newer \"%s\" could drop the earlier rows of a key: "
                "name the time or a key, or make it one",
                newer);
}

static bool fetch_rows(Pull *pull, const ReadContext *context, GError **error)
{
    bool needs_order = context->settings->duplicates != DUPLICATES_REFUSE;
    const SqlSelection selection = {.query = term(pull->terms, "query"),
                                    .table = term(pull->terms, "table"),
                                    .columns = pull->columns,
                                    .where = term(pull->terms, "where"),
                                    .newer = term(pull->terms, "newer"),
                                    .from = pull->mark.from,
                                    .needs_order = needs_order,
                                    .limit = pull->limit};
    g_autoptr(RowSpool) spool = row_spool_new(input_name(pull), context->scratch_directory);
    if (!sql_pull(pull->endpoint->address, &selection, spool, &pull->mark.reached, error))
        return false;
    pull->spool = g_steal_pointer(&spool);
    return true;
}

/* A SourceOpener whose data is a Pull. The server is asked only the first time. */
static Source *pull_open(void *data, const ReadContext *context, GError **error)
{
    Pull *pull = data;
    if (!check_newer(pull, context, error) || (!pull->spool && !fetch_rows(pull, context, error)))
        return NULL;
    return row_spool_open(pull->spool, context, error);
}

static bool pull_begin(Pull *pull, Store *store, GError **error)
{
    return pull->endpoint->kind == ENDPOINT_FILE ? open_file(pull, error)
                                                 : find_mark(pull, store, error);
}

static Change with_rows(Pull *pull, Change change)
{
    change.overrides = pull->overrides;
    change.input_name = input_name(pull);
    change.open = pull_open;
    change.open_data = pull;
    change.files = &pull->file;
    change.file_count = pull->endpoint->kind == ENDPOINT_FILE;
    change.force = pull->force;
    change.mark = &pull->mark;
    return change;
}

static LogEntry *log_no_rows(Store *store, int64_t dataset, const Origin *origin, GError **error)
{
    g_autoptr(LogEntry) entry = log_entry_new(origin, RESULT_UNCHANGED, "no new rows");
    g_autoptr(Txn) txn = txn_begin(store, error);
    bool logged = txn && log_append(store, dataset, entry, NULL, error) &&
                  (!origin->memo_name ||
                   memo_set(store, dataset, origin->memo_name, origin->memo_value, error)) &&
                  txn_commit(txn, error);
    return logged ? g_steal_pointer(&entry) : NULL;
}

/* As job_change(), except that no rows are no failure, once there is a dataset. */
static Outcome *apply_newer(Pull *pull, Store *store, Change change, const Origin *origin,
                            GError **error)
{
    if (!job_aim(&change, store, pull->dataset, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Prepared) prepared = change_prepare(store, &change, &cause);
    LogEntry *entry = NULL;
    if (change.dataset && error_is(cause, ERROR_NO_ROWS))
        entry = log_no_rows(store, change.dataset, origin, error);
    else if (error_pass(error, &cause))
        entry = prepared_publish(prepared, origin, error);
    return job_conclude(store, pull->dataset, origin, entry, error);
}

static Outcome *apply(Pull *pull, Store *store, Change change, Origin origin, GError **error)
{
    origin.action = mode_name(change.mode);
    if (!pull_begin(pull, store, error))
        return job_conclude(store, pull->dataset, &origin, NULL, error);
    if (pull->mark.selection)
        return apply_newer(pull, store, with_rows(pull, change), &origin, error);
    return job_change(store, pull->dataset, with_rows(pull, change), &origin, false, error);
}

/* A query may leave rows out too, and nothing tells whether it does. */
static bool pull_takes_all_rows(const Pull *pull)
{
    return !term(pull->terms, "where") && !term(pull->terms, "query") &&
           !term(pull->terms, "newer") && !term(pull->terms, "interval");
}

/* Not in pull_new(), since an earlier step of a recipe may add rows that an imported file lacks. */
static bool plan_change(const Pull *pull, Store *store, bool reloads, Change *change,
                        GError **error)
{
    *change = (Change){.mode = pull->mode, .interval = term(pull->terms, "interval")};
    if (pull->mode_is_given || !pull_takes_all_rows(pull))
        return true;
    if (reloads && change->mode == MODE_UPDATE)
        change->mode = MODE_REPLACE;
    bool is_alone = true;
    if (pull->imported.terms && change->mode == MODE_REPLACE &&
        !imported_file_is_alone(&pull->imported, store, pull->dataset, &is_alone, error))
        return false;
    if (!is_alone)
        change->mode = MODE_UPDATE;
    return true;
}

static Outcome *carry_out(Pull *pull, Store *store, bool reloads, const char *message,
                          GError **error)
{
    Change change;
    if (!plan_change(pull, store, reloads, &change, error))
        return NULL;
    Origin origin = job_origin(NULL, pull->source, message);
    g_autofree char *memo = NULL;
    if (pull->imported.terms) {
        origin.memo_name = IMPORTED_FILE_MEMO;
        memo = imported_file_renew(&pull->imported, store, pull->dataset,
                                   reloads ? pull->imported.terms : pull->terms, &change);
    } else if (!reloads) {
        origin.memo_name = MEMO;
        memo = json_dumps(pull->terms, JSON_COMPACT);
    }
    origin.memo_value = memo;
    return apply(pull, store, change, origin, error);
}

Outcome *pull_commit(Pull *pull, Store *store, const char *message, GError **error)
{
    return carry_out(pull, store, false, message, error);
}

Outcome *pull_reload(Pull *pull, Store *store, const char *message, GError **error)
{
    return carry_out(pull, store, true, message, error);
}

Preview *pull_preview(Pull *pull, Store *store, int64_t rows, GError **error)
{
    pull->limit = rows;
    Change change;
    if (!plan_change(pull, store, false, &change, error) || !pull_begin(pull, store, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    Preview *preview = preview_change(store, pull->dataset, with_rows(pull, change), rows, &cause);
    if (!error_is(cause, ERROR_REFUSED) || !pull->spool)
        return error_pass(error, &cause) ? preview : NULL;

    g_autoptr(Settings) timeless = settings_new();
    settings_set(timeless, "time", "none", NULL);
    const ReadContext context = {.settings = timeless, .scratch_directory = g_get_tmp_dir()};
    g_autoptr(Source) source = pull_open(pull, &context, error);
    preview = source ? preview_source(source, rows, error) : NULL;
    if (preview) {
        preview->refusal = g_utf8_make_valid(cause->message, -1);
        json_object_set_new(preview->json, "refusal", json_string(preview->refusal));
    }
    return preview;
}
