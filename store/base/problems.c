#include "store/base/problems.h"

#include <inttypes.h>

#include "store/base/advice.h"

enum {
    EXCERPT_CHARACTERS = 60
};

void problems_clear(Problems *problems)
{
    json_decref(problems->listed);
    *problems = (Problems){0};
}

static bool problems_have_room(Problems *problems)
{
    if (!problems->listed)
        problems->listed = json_array();
    return json_array_size(problems->listed) < PROBLEMS_LISTED;
}

static json_t *json_of_bytes(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

json_t *problems_add(Problems *problems, int64_t line, const char *column, const char *format, ...)
{
    problems->count++;
    if (!problems_have_room(problems))
        return NULL;

    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    json_t *problem = json_object();
    if (line)
        json_object_set_new(problem, "line", json_integer(line));
    if (column)
        json_object_set_new(problem, "column", json_of_bytes(column));
    json_object_set_new(problem, "message", json_of_bytes(message));
    advice_attach(problem, message);
    json_array_append_new(problems->listed, problem);
    return problem;
}

void problems_move(Problems *problems, Problems *from, int64_t line_shift)
{
    for (size_t i = 0; i < json_array_size(from->listed) && problems_have_room(problems); i++) {
        json_t *problem = json_array_get(from->listed, i);
        json_t *line = json_object_get(problem, "line");
        if (line)
            json_integer_set(line, json_integer_value(line) + line_shift);
        json_array_append(problems->listed, problem);
    }
    problems->count += from->count;
    problems_clear(from);
}

static void problem_print(GString *out, const char *name, const json_t *problem)
{
    const json_t *line = json_object_get(problem, "line");
    const json_t *column = json_object_get(problem, "column");
    g_string_append(out, name);
    if (line)
        g_string_append_printf(out, ":%" JSON_INTEGER_FORMAT, json_integer_value(line));
    if (column)
        g_string_append_printf(out, ": column \"%s\"", json_string_value(column));
    g_string_append_printf(out, ": %s\n", json_string_value(json_object_get(problem, "message")));
}

bool problems_check(const Problems *problems, ErrorCode code, const char *name, GError **error)
{
    if (!problems->count)
        return true;

    g_autoptr(GString) message = g_string_new(NULL);
    size_t listed = json_array_size(problems->listed);
    for (size_t i = 0; i < listed; i++)
        problem_print(message, name, json_array_get(problems->listed, i));
    if (problems->count > (int64_t)listed)
        g_string_append_printf(message, "and %" PRId64 " more", problems->count - (int64_t)listed);

    error_set(error, code, "%s", g_strchomp(message->str));
    if (error)
        error_attach_problems(*error, problems->listed);
    return false;
}

char *text_excerpt(const char *text, size_t length)
{
    size_t taken = MIN(length, 4 * (EXCERPT_CHARACTERS + 1));
    g_autofree char *valid = g_utf8_make_valid(taken ? text : "", (gssize)taken);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (g_utf8_strlen(valid, -1) <= EXCERPT_CHARACTERS)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, EXCERPT_CHARACTERS) = '\0';
    return g_strconcat(valid, "...", NULL);
}
