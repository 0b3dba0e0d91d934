/* seriesfs run: carries out a recipe's steps in order. */
#include "fs/cli/command.h"
#include "fs/job/recipe.h"

static gboolean dry_run, force;

static const GOptionEntry OPTIONS[] = {
    {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Check the recipe, and run no step", NULL},
    {"force", 0, 0, G_OPTION_ARG_NONE, &force, "Confirm likely accidents in any step", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool run_run(char **arguments, GError **error)
{
    const char *path = arguments[1];
    g_autoptr(GError) cause = NULL;
    g_autoptr(Store) store = target_open_to_change(arguments[0], dry_run, &cause);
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

    if (!store && !(store = target_open_store(arguments[0], true, error)))
        return false;
    for (guint i = 0; i < steps->len; i++)
        if (!command_report(step_run(steps->pdata[i], store, path, force, error)))
            return false;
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
