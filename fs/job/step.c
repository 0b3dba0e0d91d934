/* Carries out one step of a recipe. Nothing else starts a pipeline. */
#include <sys/stat.h>
#include <sys/wait.h>

#include "fs/job/recipe.h"
#include "fs/job/target.h"
#include "store/base/file.h"
#include "store/change/restore.h"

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

static Outcome *run_pipeline(const Step *step, Store *store, const char *message, bool force,
                             GError **error)
{
    g_autofree char *source =
        g_strdup_printf("pipeline %s (%s)", step->pipeline->name, step->stage);
    Origin origin = job_origin(mode_name(step->mode), source, message);
    g_auto(InputFile) output = {.name = source, .fd = -1};
    if (!capture_pipeline(step, store, &output, error))
        return job_conclude(store, step->name, &origin, NULL, error);
    Change change = {.mode = step->mode,
                     .overrides = step->settings,
                     .force = force,
                     .input_name = source,
                     .open = input_open,
                     .open_data = &output};
    return job_change(store, step->name, change, &origin, false, error);
}

static Outcome *run_copy(const Step *step, Store *store, const char *message, GError **error)
{
    int64_t version;
    g_autoptr(Dataset) dataset = target_find_version(store, step->dataset, &version, error);
    g_autofree char *source =
        dataset ? g_strdup_printf("%s@%" G_GINT64_FORMAT, dataset->name, version) : NULL;
    Origin origin = job_origin("clone", source ?: step->dataset, message);
    LogEntry *entry =
        dataset ? dataset_clone_again(store, dataset->id, version, step->name, &origin, error)
                : NULL;
    return job_conclude(store, step->name, &origin, entry, error);
}

static Outcome *run_export(const Step *step, Store *store, const char *message, GError **error)
{
    Export export = step->export;
    export.message = message;
    return export_dataset(&export, store, step->dataset, error);
}

static Outcome *run_by_kind(Step *step, Store *store, const char *recipe, bool force,
                            GError **error)
{
    g_autofree char *file = g_path_get_basename(recipe);
    g_autofree char *message = g_strdup_printf("step %s of %s", step->name, file);
    g_autoptr(Pull) pull = g_steal_pointer(&step->pull); /* so that its rows do not stay on disk */
    switch (step->kind) {
    case STEP_REFRESH:
        pull->force = force;
        return pull_reload(pull, store, message, error);
    case STEP_COPY:
        return run_copy(step, store, message, error);
    case STEP_EXPORT:
        return run_export(step, store, message, error);
    default:
        return run_pipeline(step, store, message, force, error);
    }
}

Outcome *step_run(Step *step, Store *store, const char *recipe, bool force, GError **error)
{
    Outcome *outcome = run_by_kind(step, store, recipe, force, error);
    if (!outcome)
        g_prefix_error(error, "%s:%" G_GINT64_FORMAT ": step \"%s\": ", recipe, step->line,
                       step->name);
    return outcome;
}
