#include "store/change/accident/accident.h"

#include "store/base/problems.h"
#include "store/base/text.h"
#include "store/change/accident/checks.h"

/* store/table/settings.c lists the names too. One name may have several ways to notice it. */
static const struct {
    const char *name;
    bool (*run)(Inspection *inspection, GError **error);
    bool is_of_keys; /* it needs only the keys that were sent, and not their files */
} CHECKS[] = {
    {"cut_line", check_cut_line, false},         {"older_copy", check_older_copy, false},
    {"stops_early", check_stops_early, false},   {"missing_series", check_missing_series, false},
    {"second_source", check_second_id, false},   {"second_source", check_second_title, false},
    {"second_source", check_rival_files, false}, {"respelled_key", check_respelled_key, true},
    {"far_time", check_far_time, true},          {"other_unit", check_other_unit, false},
};

/* In order, and each once. */
static GPtrArray *findings_checks(const GPtrArray *findings)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, true);
    for (size_t i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (!g_ptr_array_find_with_equal_func(names, finding->check, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)finding->check);
    }
    return names;
}

/* The value of `skip_checks` that switches off @checks too. */
static char *skipping(const Settings *settings, GPtrArray *checks)
{
    g_autofree char *more = g_strjoinv(",", (GStrv)checks->pdata);
    const char *already = settings_get(settings, "skip_checks");
    return already ? g_strjoin(",", already, more, NULL) : g_steal_pointer(&more);
}

static bool has_grown_input(const Inspection *inspection)
{
    const SentInput *input;
    for (size_t i = 0; (input = inspection_input(inspection, i)); i++)
        if (input->file.grown)
            return true;
    return inspection->intake->has_earlier_rows;
}

static bool refuse(const Inspection *inspection, GError **error)
{
    g_auto(Problems) problems = {0};
    g_autoptr(GString) message = g_string_new(NULL);
    for (size_t i = 0; i < inspection->findings->len; i++) {
        const Finding *finding = inspection->findings->pdata[i];
        json_t *problem = problems_add(&problems, 0, finding->column, "%s", finding->message);
        if (problem)
            json_object_set_new(problem, "check", json_string(finding->check));
        g_string_append_printf(message, "%s: %s\n", finding->input, finding->message);
    }
    g_autoptr(GPtrArray) checks = findings_checks(inspection->findings);
    g_autofree char *value = skipping(inspection->settings, checks);
    /* --force would take a grown file's earlier rows too, and so undo their corrections. */
    g_autofree char *option = has_grown_input(inspection)
                                  ? g_strconcat("--set skip_checks=", value, NULL)
                                  : g_strdup("--force");
    error_set(error, ERROR_ACCIDENT,
              "%sIf this is no accident, pass %s, or move the file back from rejected/. If it "
              "is normal for this feed, set `skip_checks = %s` in dataset.ini",
              message->str, option, value);
    if (error)
        error_attach_problems(*error, problems.listed);
    return false;
}

bool finding_is_told(const char *finding, const char *refusal)
{
    g_autofree char *shown = text_printable(finding, -1, "\n");
    return refusal && strstr(refusal, shown);
}

static bool findings_are_told(const GPtrArray *findings, const char *refusal)
{
    for (size_t i = 0; i < findings->len; i++)
        if (!finding_is_told(((const Finding *)findings->pdata[i])->message, refusal))
            return false;
    return true;
}

bool accidents_check(Inspection *inspection, bool force, const char *confirmed, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        inspection->check = CHECKS[i].name;
        if ((CHECKS[i].is_of_keys || inspection->intake->inputs) &&
            !settings_lists(inspection->settings->skip_checks, CHECKS[i].name) &&
            !CHECKS[i].run(inspection, error))
            return false;
    }
    if (!inspection->findings->len)
        return true;
    if (!force && !findings_are_told(inspection->findings, confirmed))
        return refuse(inspection, error);

    g_autoptr(GPtrArray) checks = findings_checks(inspection->findings);
    g_autofree char *names = g_strjoinv(", ", (GStrv)checks->pdata);
    notes_add(inspection->draft->notes, "confirmed by %s despite %s",
              force ? "--force" : "moving it back", names);
    return true;
}
