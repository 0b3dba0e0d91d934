/* Checks a recipe's steps against the store, sources.ini and the steps before them. */
#include "fs/job/recipe.h"

#include "fs/job/target.h"
#include "fs/job/yaml_tree.h"
#include "store/base/problems.h"
#include "store/base/suggest.h"

typedef struct {
    Store *store;
    GHashTable *made; /* the names of the datasets that earlier steps commit */
    Problems problems;
    Step *step; /* the one that is being checked */
} Checker;

static void step_free(void *data)
{
    Step *step = data;
    g_free(step->name);
    g_free(step->dataset);
    g_strfreev(step->settings);
    g_clear_pointer(&step->pull, pull_free);
    g_clear_pointer(&step->endpoint, endpoint_free);
    g_free(step->table);
    g_clear_pointer(&step->pipeline, pipeline_free);
    g_free(step->stage);
    g_free(step);
}

G_GNUC_PRINTF(3, 4)
static void complain(Checker *checker, const YamlEntry *entry, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    problems_add(&checker->problems, entry->line, NULL, "step \"%s\": %s", checker->step->name,
                 cause);
}

/* Takes @cause, if there is one. */
static void complain_of(Checker *checker, const YamlEntry *entry, GError **cause)
{
    if (*cause)
        complain(checker, entry, "%s", (*cause)->message);
    g_clear_error(cause);
}

static bool check_choice(Checker *checker, const YamlEntry *entry, const char *what,
                         const char *typed, const char *const *choices)
{
    if (g_strv_contains(choices, typed))
        return true;
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    g_autofree char *ending = suggest_ending(typed, choices, "");
    complain(checker, entry, "%s \"%s\" is not one of %s%s", what, typed, listed, ending);
    return false;
}

static bool check_keys(Checker *checker, const YamlEntry *mapping, const char *const *keys)
{
    if (!mapping->entries) {
        complain(checker, mapping, "expected a mapping with %s", keys[0]);
        return false;
    }
    for (guint i = 0; i < mapping->entries->len; i++) {
        const YamlEntry *entry = mapping->entries->pdata[i];
        check_choice(checker, entry, "the key", entry->key, keys);
    }
    return true;
}

/* The entry for @key if it has text, and otherwise NULL. */
static const YamlEntry *find_text(Checker *checker, const YamlEntry *mapping, const char *key,
                                  bool required)
{
    const YamlEntry *entry = yaml_entry_find(mapping, key);
    if (entry && entry->text && *entry->text)
        return entry;
    if (entry)
        complain(checker, entry, "%s must be a single value", key);
    else if (required)
        complain(checker, mapping, "%s is missing", key);
    return NULL;
}

static bool read_flag(Checker *checker, const YamlEntry *params, const char *key, bool otherwise)
{
    const YamlEntry *entry = find_text(checker, params, key, false);
    if (!entry)
        return otherwise;
    g_autofree char *word = g_ascii_strdown(entry->text, -1);
    if (g_strv_contains((const char *[]){"true", "yes", "on", NULL}, word))
        return true;
    if (!g_strv_contains((const char *[]){"false", "no", "off", NULL}, word))
        complain(checker, entry, "%s must be true or false, not \"%s\"", key, entry->text);
    return false;
}

/* A version of what an earlier step commits can be looked for only when its turn comes. */
static bool check_dataset(Checker *checker, const YamlEntry *entry)
{
    const char *at = strrchr(entry->text, '@');
    g_autofree char *bare = g_strndup(entry->text, at ? (size_t)(at - entry->text) : 0);
    checker->step->dataset = g_strdup(entry->text);
    if (g_hash_table_contains(checker->made, entry->text) ||
        g_hash_table_contains(checker->made, bare))
        return true;
    if (!checker->store) {
        complain(checker, entry, "there is no dataset \"%s\", nor any store", entry->text);
        return false;
    }
    g_autoptr(GError) cause = NULL;
    int64_t version;
    g_autoptr(Dataset) dataset = target_find_version(checker->store, entry->text, &version, &cause);
    complain_of(checker, entry, &cause);
    return dataset != NULL;
}

/* The step commits a dataset under its own name. */
static void check_made(Checker *checker)
{
    g_autoptr(GError) cause = NULL;
    name_check(checker->step->name, &cause);
    complain_of(checker, &(YamlEntry){.line = checker->step->line}, &cause);
    g_hash_table_add(checker->made, checker->step->name);
}

/* The step's own mode, which is then also in the step, or NULL. */
static char *read_mode(Checker *checker, const YamlEntry *params)
{
    const YamlEntry *entry = find_text(checker, params, "mode", false);
    g_autoptr(GError) cause = NULL;
    if (entry && job_parse_mode(entry->text, &checker->step->mode, &cause))
        return entry->text;
    complain_of(checker, entry, &cause);
    return NULL;
}

static void read_settings(Checker *checker, const YamlEntry *params)
{
    const YamlEntry *mapping = yaml_entry_find(params, "settings");
    if (mapping && !mapping->entries)
        complain(checker, mapping, "settings must be a mapping, such as {keys: item}");
    g_autoptr(Settings) trial = settings_new();
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (guint i = 0; mapping && mapping->entries && i < mapping->entries->len; i++) {
        const YamlEntry *entry = mapping->entries->pdata[i];
        g_autoptr(GError) cause = NULL;
        if (!entry->text) {
            complain(checker, entry, "%s must be a single value; quote a list, as in \"a, b\"",
                     entry->key);
        } else if (settings_set(trial, entry->key, entry->text, &cause)) {
            g_autofree char *setting = g_strjoin("=", entry->key, entry->text, NULL);
            g_strv_builder_add(settings, setting);
        }
        complain_of(checker, entry, &cause);
    }
    checker->step->settings = g_strv_builder_end(settings);
}

static void check_import(Checker *checker, const YamlEntry *params)
{
    Step *step = checker->step;
    step->kind = read_flag(checker, params, "refresh", true) ? STEP_REFRESH : STEP_COPY;
    const YamlEntry *name = find_text(checker, params, "dataset_name", true);
    bool found = name && check_dataset(checker, name);
    read_settings(checker, params);
    const PullRequest request = {
        .mode = read_mode(checker, params), .overrides = step->settings, .keeps_interval = true};
    if (step->kind == STEP_COPY) {
        check_made(checker);
        if (request.mode || *step->settings)
            complain(checker, params, "a copy, with refresh: false, takes no mode or settings");
    } else if (found) {
        g_autoptr(GError) cause = NULL;
        step->pull = pull_new(checker->store, name->text, &request, &cause);
        complain_of(checker, name, &cause);
        if (step->pull && step->pull->mode == MODE_DELETE && !request.mode)
            complain(checker, name,
                     "the last pull of \"%s\" named rows to delete, so it cannot "
                     "reload the dataset",
                     name->text);
        g_hash_table_add(checker->made, step->dataset);
    }
}

static void check_export(Checker *checker, const YamlEntry *params)
{
    Step *step = checker->step;
    step->kind = STEP_EXPORT;
    const YamlEntry *name = find_text(checker, params, "dataset_name", true);
    if (name)
        check_dataset(checker, name);
    const YamlEntry *source = find_text(checker, params, "data_source", true);
    const YamlEntry *table = find_text(checker, params, "table", false);
    const YamlEntry *method = find_text(checker, params, "method", false);
    step->export.recreate = read_flag(checker, params, "recreate", false);

    g_autoptr(GError) cause = NULL;
    if (method && !export_parse_method(method->text, &step->export.method, &cause))
        complain_of(checker, method, &cause);
    if (!source)
        return;
    step->export.endpoint = step->endpoint = endpoint_find(source->text, &cause);
    step->export.table = step->table = table ? g_strdup(table->text) : NULL;
    if (step->endpoint)
        export_check(&step->export, &cause);
    complain_of(checker, source, &cause);
}

static bool read_prediction_flag(Checker *checker, const YamlEntry *params, const char *key)
{
    const YamlEntry *entry = yaml_entry_find(params, key);
    const char *stage = checker->step->stage;
    if (entry && stage && !g_str_equal(stage, "prediction"))
        complain(checker, entry, "%s is allowed only with pipeline_step: prediction", key);
    return read_flag(checker, params, key, false);
}

static void check_pipeline(Checker *checker, const YamlEntry *params)
{
    Step *step = checker->step;
    step->kind = STEP_PIPELINE;
    step->mode = MODE_REPLACE;
    read_mode(checker, params);
    read_settings(checker, params);
    check_made(checker);
    const YamlEntry *name = find_text(checker, params, "pipeline_name", true);
    if (name) {
        g_autoptr(GError) cause = NULL;
        step->pipeline = pipeline_find(name->text, &cause);
        complain_of(checker, name, &cause);
    }
    const YamlEntry *stage = find_text(checker, params, "pipeline_step", true);
    if (stage && (!step->pipeline || check_choice(checker, stage, "pipeline_step", stage->text,
                                                  step->pipeline->stages)))
        step->stage = g_strdup(stage->text);
    step->shapley_values = read_prediction_flag(checker, params, "shapley_values");
    step->preprocessed_columns = read_prediction_flag(checker, params, "preprocessed_columns");
}

static void check_step(Checker *checker, const YamlEntry *entry)
{
    static const char *const TYPES[] = {"import_from_dataset", "export", "import_from_pipeline",
                                        NULL};
    static const struct {
        const char *params[7];
        void (*check)(Checker *checker, const YamlEntry *params);
    } FORMS[] = {
        {{"dataset_name", "refresh", "mode", "settings"}, check_import},
        {{"dataset_name", "data_source", "table", "method", "recreate"}, check_export},
        {{"pipeline_name", "pipeline_step", "shapley_values", "preprocessed_columns", "mode",
          "settings"},
         check_pipeline},
    };

    if (!check_keys(checker, entry, (const char *[]){"type", "params", NULL}))
        return;
    const YamlEntry *type = find_text(checker, entry, "type", true);
    const YamlEntry *params = yaml_entry_find(entry, "params");
    if (type)
        check_choice(checker, type, "the type", type->text, TYPES);
    if (!params)
        complain(checker, entry, "params is missing");
    for (size_t i = 0; type && params && TYPES[i]; i++)
        if (g_str_equal(TYPES[i], type->text) && check_keys(checker, params, FORMS[i].params))
            FORMS[i].check(checker, params);
}

GPtrArray *recipe_load(const char *path, Store *store, GError **error)
{
    g_autoptr(YamlEntry) root = yaml_tree_load(path, error);
    if (!root)
        return NULL;
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
    Checker checker = {.store = store, .made = made};
    if (!root->entries || !root->entries->len)
        problems_add(&checker.problems, root->line, NULL,
                     "a recipe is a mapping of named steps, each with type and params");

    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    for (guint i = 0; root->entries && i < root->entries->len; i++) {
        const YamlEntry *entry = root->entries->pdata[i];
        checker.step = g_new0(Step, 1);
        checker.step->name = g_strdup(entry->key);
        checker.step->line = entry->line;
        g_ptr_array_add(steps, checker.step);
        check_step(&checker, entry);
    }
    bool sound = problems_check(&checker.problems, ERROR_REFUSED, path, error);
    problems_clear(&checker.problems);
    return sound ? g_steal_pointer(&steps) : NULL;
}
