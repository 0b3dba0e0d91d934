/* seriesfs run: carries out a recipe's steps in order. No other command starts a pipeline. */
#include <sys/stat.h>
#include <sys/wait.h>

#include "fs/cli/recipe.h"
#include "store/base/file.h"
#include "store/change/restore.h"

static gboolean dry_run;

static const GOptionEntry OPTIONS[] = {
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Check the recipe, and run no step", NULL},
    G_OPTION_ENTRY_NULL,
};

static GStrv pipeline_environment(const Step *step, Store *store)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    const char *variables[][2] = {
        {"SERIESFS_STORE", store_directory(store)},
        {"SERIESFS_STEP", step->stage},
        {"SERIESFS_SHAPLEY_VALUES", step->shapley_values ? "true" : "false"},
        {"SERIESFS_PREPROCESSED_COLUMNS", step->preprocessed_columns ? "true" : "false"},
        {"SERIESFS_PROGRAM", program ? program : "seriesfs"},
    };
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i][0], variables[i][1], true);
    return environment;
}

/* The command's complaints go straight to the user, and never into the log. */
static bool capture_pipeline(const Step *step, Store *store, InputFile *output, GError **error)
{
    output->fd = file_open_scratch(store_scratch_directory(store), error);
    g_auto(GStrv) environment = pipeline_environment(step, store);
    char *words[] = {"/bin/sh", "-c", step->pipeline->command, NULL};
    GPid child;
    if (output->fd < 0 || !g_spawn_async_with_fds(step->pipeline->directory, words, environment,
                                                  G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child, -1,
                                                  output->fd, -1, error))
        return false;

    int ending;
    struct stat status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0 || fstat(output->fd, &status) < 0)
        return fail_errno(error, "cannot wait for %s", output->name);
    if (WIFSIGNALED(ending))
        return fail(error, ERROR_SYSTEM, "%s was killed by signal %d", output->name,
                    WTERMSIG(ending));
    if (WEXITSTATUS(ending))
        return fail(error, ERROR_SYSTEM, "%s failed with exit status %d", output->name,
                    WEXITSTATUS(ending));
    output->size = status.st_size;
    return true;
}

static bool run_pipeline(const Step *step, Store *store, const char *message, GError **error)
{
    g_autofree char *source =
        g_strdup_printf("pipeline %s (%s)", step->pipeline->name, step->stage);
    Origin origin = command_origin(mode_name(MODE_REPLACE), source, message);
    g_auto(InputFile) output = {.name = source, .fd = -1};
    if (!capture_pipeline(step, store, &output, error))
        return command_conclude(store, step->name, &origin, NULL, error);
    Change change = {
        .mode = MODE_REPLACE, .input_name = source, .open = input_open, .open_data = &output};
    return command_change(store, step->name, change, &origin, false, error);
}

static bool run_mirror(const Step *step, Store *store, const char *message, GError **error)
{
    int64_t version;
    g_autoptr(Dataset) dataset = command_find_version(store, step->dataset, &version, error);
    g_autofree char *source =
        dataset ? g_strdup_printf("%s@%" G_GINT64_FORMAT, dataset->name, version) : NULL;
    Origin origin = command_origin("clone", source ?: step->dataset, message);
    LogEntry *entry =
        dataset ? dataset_mirror(store, dataset->id, version, step->name, &origin, error) : NULL;
    return command_conclude(store, step->name, &origin, entry, error);
}

static bool run_export(const Step *step, Store *store, const char *message, GError **error)
{
    Export export = step->export;
    export.message = message;
    return export_dataset(&export, store, step->dataset, error);
}

static bool run_step(Step *step, Store *store, const char *recipe, GError **error)
{
    g_autofree char *file = g_path_get_basename(recipe);
    g_autofree char *message = g_strdup_printf("step %s of %s", step->name, file);
    g_autoptr(Pull) pull = g_steal_pointer(&step->pull); /* so that its rows do not stay on disk */
    switch (step->kind) {
    case STEP_REFRESH:
        return pull_reload(pull, store, message, error);
    case STEP_MIRROR:
        return run_mirror(step, store, message, error);
    case STEP_EXPORT:
        return run_export(step, store, message, error);
    default:
        return run_pipeline(step, store, message, error);
    }
}

static bool run_run(char **arguments, GError **error)
{
    const char *path = arguments[1];
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = command_open_store(arguments[0], false, &cause);
    if (!store && !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    g_autoptr(GPtrArray) steps = recipe_load(path, store, error);
    if (!steps)
        return false;
    if (dry_run) {
        g_autoptr(json_t) result = json_pack("{ss si}", "result", "checked", "steps", steps->len);
        command_print(result, "The recipe is sound. No step was run.");
        return true;
    }

    if (!store && !(store = command_open_store(arguments[0], true, error)))
        return false;
    for (guint i = 0; i < steps->len; i++) {
        Step *step = steps->pdata[i];
        if (!run_step(step, store, path, error)) {
            g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": step \"%s\": ", path, step->line,
                           step->name);
            return false;
        }
    }
    return true;
}

const Command RUN_COMMAND = {
    .name = "run",
    .usage = "STORE RECIPE.yaml",
    .summary = "Run a recipe of pulls, pipelines and exports.",
    .details = "The whole recipe is checked first. Then its steps run in order, up to the first\n"
               "that fails. Their types are import_from_dataset, import_from_pipeline and export.",
    .example = "  seriesfs run ~/store nightly.yaml",
    .min_arguments = 2,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = run_run,
};
