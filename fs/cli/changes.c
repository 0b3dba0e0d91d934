#include "fs/cli/changes.h"

#include "fs/cli/command.h"
#include "store/output/csv.h"

bool changes_check_option(bool diff, bool dry_run, GError **error)
{
    if (diff && !dry_run)
        return fail(error, ERROR_USAGE, "--diff needs --dry-run");
    return !diff || !command_prints_json() ||
           fail(error, ERROR_USAGE, "--diff prints CSV, so it cannot go with --json");
}

static bool text_print(G_GNUC_UNUSED void *data, const GString *text, GError **error)
{
    g_autoptr(Content) content = content_of_bytes(g_bytes_new_static(text->str, text->len));
    return terminal_write(content, error);
}

bool changes_print(Source *changes, GError **error)
{
    return csv_print_source(changes, text_print, NULL, error);
}

bool changes_report(Outcome *outcome, bool diff)
{
    if (!outcome || !diff)
        return command_report(outcome);
    terminal_printf(stderr, "%s\n", outcome->text);
    outcome_free(outcome);
    return true;
}
