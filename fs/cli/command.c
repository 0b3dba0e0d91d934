/* Parses a command's words, runs it, and prints what came of it. */
#include "fs/cli/command.h"

#include <stdio.h>

#include "fs/cli/meter.h"
#include "store/base/suggest.h"

enum {
    STATUS_DONE,
    STATUS_FAILED,
    STATUS_USAGE,
};

static gboolean wants_json;
static bool has_failed;

static const GOptionEntry JSON_OPTION[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &wants_json, "Print the result or the refusal as JSON", NULL},
    G_OPTION_ENTRY_NULL,
};

void command_set_failed(void)
{
    has_failed = true;
}

bool command_prints_json(void)
{
    return wants_json;
}

void command_print(const json_t *json, const char *text)
{
    g_autofree char *dumped = wants_json ? json_dumps(json, 0) : NULL;
    terminal_printf(stdout, "%s\n", dumped ?: text);
}

bool command_report(Outcome *outcome)
{
    if (!outcome)
        return false;
    command_print(outcome->json, outcome->text);
    outcome_free(outcome);
    return true;
}

int command_fail(const GError *error)
{
    if (wants_json) {
        g_autoptr(json_t) json = failure_to_json(error);
        command_print(json, error->message);
    } else {
        terminal_printf(stderr, "seriesfs: %s\n", error->message);
    }
    return error_is(error, ERROR_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}

static GOptionContext *context_new(const Command *command)
{
    g_autofree char *summary = g_strjoin("\n\n", command->summary, command->details, NULL);
    g_autofree char *example = g_strdup_printf("Example:\n%s\n", command->example);
    GOptionContext *context = g_option_context_new(command->usage);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, example);
    g_option_context_set_ignore_unknown_options(context, true); /* so that one can be suggested */
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (command->has_json)
        g_option_context_add_main_entries(context, JSON_OPTION, NULL);
    return context;
}

static bool refuse_option(const Command *command, const char *word, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "--help", command->has_json ? "--json" : NULL, NULL);
    for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
        g_autofree char *spelled = g_strconcat("--", option->long_name, NULL);
        g_strv_builder_add(builder, spelled);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autofree char *help = g_strdup_printf("; see seriesfs %s --help", command->name);
    g_autofree char *ending = suggest_ending(typed, (const char *const *)names, help);
    return fail(error, ERROR_USAGE, "%s has no option %s%s", command->name, typed, ending);
}

/* Picks the arguments from the words that option parsing left over. */
static bool take_arguments(const Command *command, char **words, GStrv *arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    bool past_options = false;
    for (; *words; words++) {
        if (past_options || (*words)[0] != '-' || g_str_equal(*words, "-"))
            g_strv_builder_add(builder, *words);
        else if (g_str_equal(*words, "--"))
            past_options = true;
        else
            return refuse_option(command, *words, error);
    }

    *arguments = g_strv_builder_end(builder);
    int count = (int)g_strv_length(*arguments);
    if (count >= command->min_arguments && count <= command->max_arguments)
        return true;
    return fail(error, ERROR_USAGE, "too %s arguments\nUsage: seriesfs %s %s",
                count < command->min_arguments ? "few" : "many", command->name, command->usage);
}

static bool parse_words(const Command *command, char *const *words, GStrv *arguments,
                        GError **error)
{
    g_autofree char *program = g_strconcat("seriesfs ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) line = g_strv_builder_end(builder);

    g_autoptr(GOptionContext) context = context_new(command);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &line, &cause))
        return fail(error, ERROR_USAGE, "%s; see %s --help", cause->message, program);
    return take_arguments(command, line + 1, arguments, error);
}

int command_main(const Command *command, char *const *words)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) arguments = NULL;
    if (!parse_words(command, words, &arguments, &error))
        return command_fail(error);

    meter_start();
    if (!command->run(arguments, &error))
        return command_fail(error);
    meter_clear();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return has_failed ? STATUS_FAILED : STATUS_DONE;
    perror("seriesfs: cannot write to standard output");
    return STATUS_FAILED;
}
