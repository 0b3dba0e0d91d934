/* Completes a pull from the one before it, and carries it out. */
#include "fs/job/pull.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/problems.h"
#include "store/sql/client.h"

static const char MEMO[] = "pull";

static const char *term(const json_t *terms, const char *name)
{
    return json_string_value(json_object_get(terms, name));
}

/* The terms of the dataset's last pull: none if there was none, or there is no such dataset. */
static json_t *recall(Store *store, const char *name, GError **error)
{
    g_autoptr(Dataset) dataset = store ? dataset_find(store, name, NULL) : NULL;
    g_autofree char *memo = NULL;
    if (dataset && !memo_get(store, dataset->id, MEMO, &memo, error))
        return NULL;
    json_t *terms = json_loads(memo ? memo : "{}", 0, NULL);
    if (!terms)
        error_set(error, ERROR_DAMAGED, "the last pull of \"%s\" cannot be read", name);
    return terms;
}

static void inherit(json_t *terms, const json_t *last, const char *name)
{
    if (!json_object_get(terms, name) && json_object_get(last, name))
        json_object_set(terms, name, json_object_get(last, name));
}

/* The mode is inherited only with the very same rows: replacing by fewer would remove the rest. */
static void complete_terms(Pull *pull, const PullRequest *request, const json_t *last)
{
    if (pull->endpoint->kind == ENDPOINT_SERVER && !request->table && !request->query) {
        const char *names[] = {"query", "table", "columns", "where"};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            inherit(pull->terms, last, names[i]);
        if (!term(pull->terms, "query") && !term(pull->terms, "table")) {
            g_autofree char *table = sql_quote_table(pull->dataset);
            json_object_set_new(pull->terms, "table", json_string(table));
        }
    }
    if (request->from || request->table || request->query || request->columns || request->where)
        return;
    inherit(pull->terms, last, "set");
    if (!request->mode) {
        inherit(pull->terms, last, "mode");
        inherit(pull->terms, last, "interval");
    }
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
    if (pull->endpoint->kind == ENDPOINT_FILE && (of_table || term(terms, "query")))
        return fail(error, ERROR_USAGE, "%s is a file, so it has no tables and takes no SQL",
                    pull->endpoint->name);
    if (of_table && term(terms, "query"))
        return fail(error, ERROR_USAGE,
                    "a --query, also that of the last pull, cannot have --columns or --where: "
                    "give either --table or --query");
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
    g_autoptr(json_t) last = recall(store, dataset, error);
    if (!last)
        return NULL;
    const char *from = request->from ?: term(last, "from");
    if (!from) {
        error_set(error, ERROR_NOT_FOUND,
                  "\"%s\" has no source to pull from again; pull it once with --from", dataset);
        return NULL;
    }

    g_autoptr(Pull) pull = g_new0(Pull, 1);
    pull->file.fd = -1;
    pull->force = request->force;
    pull->dataset = g_strdup(dataset);
    pull->endpoint = endpoint_find(from, error);
    if (!pull->endpoint)
        return NULL;
    pull->terms =
        json_pack("{ss ss* ss* ss* ss* ss* ss*}", "from", pull->endpoint->name, "table",
                  request->table, "columns", request->columns, "where", request->where, "query",
                  request->query, "mode", request->mode, "interval", request->interval);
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
    g_clear_pointer(&pull->endpoint, endpoint_free);
    g_free(pull->source);
    g_strfreev(pull->columns);
    g_strfreev(pull->overrides);
    g_clear_pointer(&pull->spool, row_spool_free);
    input_file_close(&pull->file);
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

static bool fetch_rows(Pull *pull, const char *scratch_directory, GError **error)
{
    const SqlSelection selection = {.query = term(pull->terms, "query"),
                                    .table = term(pull->terms, "table"),
                                    .columns = pull->columns,
                                    .where = term(pull->terms, "where"),
                                    .limit = pull->limit};
    g_autoptr(RowSpool) spool = row_spool_new(input_name(pull), scratch_directory);
    if (!sql_pull(pull->endpoint->address, &selection, spool, error))
        return false;
    pull->spool = g_steal_pointer(&spool);
    return true;
}

Source *pull_open(void *data, const ReadContext *context, GError **error)
{
    Pull *pull = data;
    if (pull->endpoint->kind == ENDPOINT_FILE)
        return pull->file.fd >= 0 || open_file(pull, error)
                   ? input_open(&pull->file, context, error)
                   : NULL;
    if (!pull->spool && !fetch_rows(pull, context->scratch_directory, error))
        return NULL;
    return row_spool_open(pull->spool, context, error);
}

static Change with_rows(Pull *pull, Change change)
{
    change.overrides = pull->overrides;
    change.input_name = input_name(pull);
    change.open = pull_open;
    change.open_data = pull;
    change.force = pull->force;
    return change;
}

static Outcome *apply(Pull *pull, Store *store, Change change, Origin origin, GError **error)
{
    origin.action = mode_name(change.mode);
    return job_change(store, pull->dataset, with_rows(pull, change), &origin, false, error);
}

Outcome *pull_commit(Pull *pull, Store *store, const char *message, GError **error)
{
    g_autofree char *memo = json_dumps(pull->terms, JSON_COMPACT);
    Origin origin = job_origin(NULL, pull->source, message);
    origin.memo_name = MEMO;
    origin.memo_value = memo;
    Change change = {.mode = pull->mode, .interval = term(pull->terms, "interval")};
    return apply(pull, store, change, origin, error);
}

/* A query may leave rows out too, and nothing tells whether it does. */
static bool pull_takes_all_rows(const Pull *pull)
{
    return !term(pull->terms, "where") && !term(pull->terms, "query") &&
           !term(pull->terms, "interval");
}

Outcome *pull_reload(Pull *pull, Store *store, const char *message, GError **error)
{
    Change change = {.mode = pull->mode, .interval = term(pull->terms, "interval")};
    if (change.mode == MODE_UPDATE && pull_takes_all_rows(pull))
        change.mode = MODE_REPLACE;
    return apply(pull, store, change, job_origin(NULL, pull->source, message), error);
}

Preview *pull_preview(Pull *pull, Store *store, int64_t rows, GError **error)
{
    pull->limit = rows;
    Change change = {.mode = pull->mode, .interval = term(pull->terms, "interval")};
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
