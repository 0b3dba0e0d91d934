/* A short list of problems, kept in the order of their lines. */
#include "store/input/split/faults.h"

#include "store/base/advice.h"

typedef struct {
    int64_t line;
    const char *column;
    char *cell, *cause;
} Fault;

static void fault_clear(Fault *fault)
{
    g_free(fault->cell);
    g_free(fault->cause);
}

static size_t listed_count(const Faults *faults)
{
    return faults->listed ? faults->listed->len : 0;
}

static Fault *fault_at(const Faults *faults, size_t index)
{
    return &g_array_index(faults->listed, Fault, index);
}

void faults_clear(Faults *faults)
{
    for (size_t i = 0; i < listed_count(faults); i++)
        fault_clear(fault_at(faults, i));
    g_clear_pointer(&faults->listed, g_array_unref);
    faults->count = 0;
}

/* Makes room for a fault at @line. NULL if the list is full of earlier ones. */
static Fault *make_room(Faults *faults, int64_t line)
{
    size_t index = listed_count(faults);
    while (index > 0 && fault_at(faults, index - 1)->line > line)
        index--;
    if (index == PROBLEMS_LISTED)
        return NULL;
    if (!faults->listed)
        faults->listed = g_array_new(false, false, sizeof(Fault));
    if (faults->listed->len == PROBLEMS_LISTED) {
        fault_clear(fault_at(faults, PROBLEMS_LISTED - 1));
        g_array_set_size(faults->listed, PROBLEMS_LISTED - 1);
    }
    g_array_insert_vals(faults->listed, index, &(Fault){0}, 1);
    return fault_at(faults, index);
}

void faults_add(Faults *faults, int64_t line, const char *column, Text cell, const char *format,
                ...)
{
    faults->count++;
    Fault *fault = make_room(faults, line);
    if (!fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    *fault = (Fault){line, column, cell.bytes ? text_excerpt(cell.bytes, cell.length) : NULL,
                     g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

void faults_move(Faults *faults, Faults *from)
{
    for (size_t i = 0; i < listed_count(from); i++) {
        Fault *moved = fault_at(from, i);
        Fault *fault = make_room(faults, moved->line);
        if (!fault)
            break;
        *fault = *moved;
        *moved = (Fault){0};
    }
    faults->count += from->count;
    faults_clear(from);
}

bool faults_check(const Faults *faults, const char *name, GError **error)
{
    g_auto(Problems) problems = {0};
    for (size_t i = 0; i < listed_count(faults); i++) {
        const Fault *fault = fault_at(faults, i);
        if (!fault->cell) {
            problems_add(&problems, fault->line, fault->column, "%s", fault->cause);
            continue;
        }
        json_t *problem = problems_add(&problems, fault->line, fault->column, "\"%s\" %s",
                                       fault->cell, fault->cause);
        json_object_set_new(problem, "cell", json_string(fault->cell));
        advice_attach(problem, fault->cause);
    }
    problems.count = faults->count;
    return problems_check(&problems, ERROR_REFUSED, name, error);
}

void refusal_set(GError **error, const char *name, int64_t line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(Problems) problems = {0};
    problems_add(&problems, line, NULL, "%s", cause);
    problems_check(&problems, ERROR_REFUSED, name, error);
}

void example_set(Example *example, int64_t line, Text cell)
{
    if (!example->cell)
        *example = (Example){line, text_excerpt(cell.bytes, cell.length)};
}

void example_move(Example *example, Example *from)
{
    if (example->cell)
        g_free(from->cell);
    else
        *example = *from;
    *from = (Example){0};
}
