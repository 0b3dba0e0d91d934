/* seriesfs log: prints what happened to one dataset or to all, and can wait for more. */
#include <poll.h>
#include <unistd.h>

#include "fs/cli/command.h"
#include "fs/job/log_reader.h"
#include "store/base/text.h"

enum {
    POLL_MILLIS = 200
};

static gboolean follows;
static char *since;

static const GOptionEntry OPTIONS[] = {
    {"follow", 'f', 0, G_OPTION_ARG_NONE, &follows, "Wait for new entries, and print only those",
     NULL},
    {"since", 0, 0, G_OPTION_ARG_STRING, &since,
     "Start with the entries after this time, in UTC unless it has an offset", "TIME"},
    G_OPTION_ENTRY_NULL,
};

static char *entry_describe(const char *dataset, const LogEntry *entry, const Outcome *outcome)
{
    if (entry->result != RESULT_REJECTED && entry->result != RESULT_SKIPPED)
        return g_strdup(outcome->text);
    return g_strdup_printf("%s: %s%s%s", dataset, result_name(entry->result),
                           *entry->notes ? ", " : "", entry->notes);
}

static void entry_print(const char *dataset, const LogEntry *entry, void *after)
{
    if (entry->at <= *(const int64_t *)after)
        return;
    g_autofree char *time = time_dup(&CLOCK_FORMAT, entry->at);
    g_autoptr(Outcome) outcome = outcome_of_entry(dataset, entry, false);
    g_autoptr(json_t) json =
        json_pack("{ss ss ss}", "time", time, "user", entry->user, "source", entry->source);
    json_object_update(json, outcome->json);
    json_object_del(json, "dry_run");

    g_autofree char *result = entry_describe(dataset, entry, outcome);
    g_autofree char *line = g_strdup_printf("%s  %s  %s%s%s  %s%s%s", time, entry->user,
                                            entry->action, *entry->source ? " " : "", entry->source,
                                            result, *entry->message ? "  " : "", entry->message);
    g_autofree char *one_line = text_printable(line, -1, "");
    command_print(json, one_line);
}

/* False once nobody reads the output, as after `| head -1`. */
static bool wait_a_moment(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, POLL_MILLIS) <= 0 && !ferror(stdout);
}

/*
 * A store of an earlier format is open only to read. An idle connection would keep others from
 * upgrading it, and a read may be overtaken by a writer, which the next look makes up for.
 */
static bool log_follow(Store *store, LogReader *reader, int64_t after, GError **error)
{
    for (;;) {
        if (store_is_read_only(store))
            store_disconnect(store);
        if (!wait_a_moment())
            return true;
        g_autoptr(GError) cause = NULL;
        if (!log_reader_advance(reader, entry_print, &after, &cause) &&
            !error_is(cause, ERROR_BUSY))
            return error_pass(error, &cause);
    }
}

static bool log_run(char **arguments, GError **error)
{
    int64_t after = INT64_MIN;
    if (since && !moment_parse(since, &after, error))
        return false;
    g_autoptr(Store) store = target_inspect_store(arguments[0], error);
    g_autoptr(Dataset) dataset =
        store && arguments[1] ? target_find_dataset(store, arguments[1], error) : NULL;
    if (!store || (arguments[1] && !dataset))
        return false;

    g_autoptr(LogReader) reader = log_reader_new(store, dataset ? dataset->id : 0);
    if (!log_reader_advance(reader, follows && !since ? NULL : entry_print, &after, error))
        return false;
    return !follows || log_follow(store, reader, after, error);
}

const Command LOG_COMMAND = {
    .name = "log",
    .usage = "STORE [DATASET]",
    .summary = "Print the log of a dataset or of all, or follow it.",
    .details = "Each version, refusal and other entry is one line, also with --json.",
    .example = "  seriesfs log ~/store demand\n"
               "  seriesfs log ~/store --follow --json",
    .min_arguments = 1,
    .max_arguments = 2,
    .options = OPTIONS,
    .has_json = true,
    .run = log_run,
};
