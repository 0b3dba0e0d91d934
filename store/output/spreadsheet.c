#include "store/output/spreadsheet.h"

#include "store/base/text.h"
#include "store/output/csv.h"

typedef struct {
    Source source;
    Source *input;
    size_t first, end;
} Guard;

static char *spreadsheet_text(const char *text)
{
    g_autoptr(GString) cell = g_string_new(text);
    g_string_replace(cell, "\n", "; ", 0);
    g_strdelimit(cell->str, "\r\t", ' ');
    char first = cell->str[strspn(cell->str, " ")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(cell, '\'');
    return text_printable(cell->str, -1, "");
}

void spreadsheet_print(GString *out, const char *text, char ending)
{
    g_autofree char *shown = spreadsheet_text(text);
    csv_print_text(out, shown);
    g_string_append_c(out, ending);
}

/* Neighbours are mostly the very same cell, which is then rewritten once. */
static void vector_guard(Vector *vector, size_t rows)
{
    int64_t value = 0;
    uint8_t form = FORM_EMPTY;
    for (size_t row = 0; row < rows; row++) {
        if (row && vector->values[row] == value && vector->forms[row] == form) {
            vector->values[row] = vector->values[row - 1];
            vector->forms[row] = vector->forms[row - 1];
            continue;
        }
        value = vector->values[row];
        form = vector->forms[row];
        g_autofree char *text = cell_dup(vector_get(vector, row));
        g_autofree char *shown = spreadsheet_text(text);
        vector_set(vector, row, cell_of_text(shown, strlen(shown)));
    }
}

static bool guard_next(Source *source, Block **block, GError **error)
{
    const Guard *guard = (const Guard *)source;
    if (!source_next(guard->input, block, error))
        return false;
    for (size_t i = guard->first; *block && i < guard->end; i++)
        if (source->schema->columns[i].type == TYPE_TEXT)
            vector_guard(&(*block)->columns[i], (*block)->rows);
    return true;
}

static void guard_free(Source *source)
{
    source_free(((Guard *)source)->input);
    g_free(source);
}

Source *spreadsheet_open(Source *input, size_t first, size_t end)
{
    Guard *guard = g_new(Guard, 1);
    *guard = (Guard){
        .source = {.schema = schema_ref(input->schema), .next = guard_next, .free = guard_free},
        .input = input,
        .first = first,
        .end = end,
    };
    return &guard->source;
}
