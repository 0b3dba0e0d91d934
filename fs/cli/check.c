/* seriesfs check: verifies a store, and names the versions that damage touches. */
#include "store/upkeep/check.h"

#include <inttypes.h>

#include "fs/cli/command.h"
#include "fs/job/sources.h"
#include "store/db/version.h"
#include "store/sync/repair.h"

enum {
    DAMAGE_LISTED = 100
};

static char *repair;

static const GOptionEntry OPTIONS[] = {
    {"repair", 0, 0, G_OPTION_ARG_FILENAME, &repair, "First restore damaged data from REMOTE",
     "REMOTE"},
    G_OPTION_ENTRY_NULL,
};

static json_t *damage_to_json(const Damage *damage)
{
    return json_pack("{ss? so ss}", "dataset", damage->dataset, "versions",
                     versions_to_json(damage->versions), "message", damage->cause);
}

static void damage_print(GString *text, const Damage *damage)
{
    g_autofree char *versions = versions_describe(damage->versions);
    g_string_append_printf(text, "\n  %s", damage->dataset ? damage->dataset : "the store");
    if (damage->versions->len)
        g_string_append_printf(text, ", %s", versions);
    g_string_append_printf(text, ": %s", damage->cause);
}

static bool damage_fail(const Store *store, const GPtrArray *damage, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_t) problems = json_array();
    for (size_t i = 0; i < MIN(damage->len, DAMAGE_LISTED); i++) {
        damage_print(text, damage->pdata[i]);
        json_array_append_new(problems, damage_to_json(damage->pdata[i]));
    }
    if (damage->len > DAMAGE_LISTED)
        g_string_append_printf(text, "\n  and %u more", damage->len - DAMAGE_LISTED);
    error_set(error, ERROR_DAMAGED, "%s is damaged:%s", store_directory(store), text->str);
    error_attach_problems(*error, problems);
    return false;
}

static bool check_run(char **arguments, GError **error)
{
    g_autoptr(Store) store = repair ? target_open_store(arguments[0], false, error)
                                    : target_inspect_store(arguments[0], error);
    g_autoptr(Remote) remote = store && repair ? remote_find(repair, error) : NULL;
    int64_t restored = 0;
    if (!store || (repair && !(remote && store_repair(store, remote, &restored, error))))
        return false;
    if (repair && !command_prints_json())
        terminal_printf(stdout, "restored %" PRId64 " chunk%s\n", restored,
                        restored == 1 ? "" : "s");
    g_autoptr(CheckReport) report = store_check(store);
    if (report->damage->len)
        return damage_fail(store, report->damage, error);

    g_autofree char *text = g_strdup_printf("ok: %" PRId64 " dataset%s, %" PRId64 " version%s",
                                            report->datasets, report->datasets == 1 ? "" : "s",
                                            report->versions, report->versions == 1 ? "" : "s");
    g_autoptr(json_t) json =
        json_pack("{ss sI sI}", "result", "ok", "datasets", (json_int_t)report->datasets,
                  "versions", (json_int_t)report->versions);
    if (repair)
        json_object_set_new(json, "restored", json_integer(restored));
    command_print(json, text);
    return true;
}

const Command CHECK_COMMAND = {
    .name = "check",
    .usage = "STORE",
    .summary = "Verify every version, and name those that damage touches.",
    .details = "It reads the whole store, and holds up no writer. Only --repair changes anything.",
    .example = "  seriesfs check ~/store",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = OPTIONS,
    .has_json = true,
    .run = check_run,
};
