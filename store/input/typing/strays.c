#include "store/input/typing/strays.h"

#include "store/input/syntax/numeral.h"

enum {
    MARKER_BYTES_MAX = 40
};

static void example_clear(void *example)
{
    g_free(((Example *)example)->cell);
}

/* The next example's place, or NULL. A second reading meets the same lines again. */
static Example *example_for(Strays *strays, int64_t line, size_t examples)
{
    if (!strays->first) {
        strays->first = g_array_new(false, true, sizeof(Example));
        g_array_set_clear_func(strays->first, example_clear);
    }
    GArray *first = strays->first;
    if (first->len >= examples || line <= strays->last_line)
        return NULL;
    strays->last_line = line;
    g_array_set_size(first, first->len + 1);
    return &g_array_index(first, Example, first->len - 1);
}

static void add_marker(Strays *strays, Text cell)
{
    if (!strays->markers)
        strays->markers = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < strays->markers->len; i++) {
        const char *marker = strays->markers->pdata[i];
        if (strlen(marker) == cell.length && !memcmp(marker, cell.bytes, cell.length))
            return;
    }
    strays->diverse |= strays->markers->len == MARKERS_MAX || cell.length > MARKER_BYTES_MAX;
    for (size_t i = 0; !strays->diverse && i < cell.length; i++)
        strays->diverse = g_ascii_iscntrl(cell.bytes[i]) || strchr("`\\", cell.bytes[i]);
    if (!strays->diverse)
        g_ptr_array_add(strays->markers, g_strndup(cell.bytes, cell.length));
}

static bool is_bound(Text cell)
{
    if (cell.length < 2 || (cell.bytes[0] != '<' && cell.bytes[0] != '>'))
        return false;
    size_t sign = 1 + (cell.bytes[1] == '=');
    Text limit = numeral_trim((Text){cell.bytes + sign, cell.length - sign});
    return limit.length && text_is_numeral(limit);
}

void strays_add(Strays *strays, int64_t line, Text cell, size_t examples)
{
    Example *example = example_for(strays, line, examples);
    if (example)
        example_set(example, line, cell);
    if (!strays->diverse)
        add_marker(strays, cell);
    strays->unbounded = strays->unbounded || !is_bound(cell);
    if (!strays->unbounded)
        strays->fractions |=
            memchr(cell.bytes, '.', cell.length) || memchr(cell.bytes, ',', cell.length);
    bool digits = false;
    for (size_t i = 0; !strays->wordy && i < cell.length; i++) {
        char character = cell.bytes[i];
        digits |= g_ascii_isdigit(character);
        strays->lettered |= g_ascii_isalpha(character);
        strays->wordy = !g_ascii_isalnum(character) && !strchr(".-_/+() ", character);
    }
    strays->wordy |= !digits;
}

void strays_clear(Strays *strays)
{
    g_clear_pointer(&strays->first, g_array_unref);
    g_clear_pointer(&strays->markers, g_ptr_array_unref);
    *strays = (Strays){0};
}

void strays_move(Strays *strays, Strays *later, size_t examples)
{
    if (!later->first)
        return;
    for (size_t i = 0; i < later->first->len; i++) {
        Example *from = &g_array_index(later->first, Example, i);
        Example *example = example_for(strays, from->line, examples);
        if (example)
            example_move(example, from);
    }
    strays->diverse |= later->diverse;
    strays->wordy |= later->wordy;
    strays->lettered |= later->lettered;
    strays->unbounded |= later->unbounded;
    strays->fractions |= later->fractions;
    for (size_t i = 0; !strays->diverse && i < later->markers->len; i++) {
        const char *marker = later->markers->pdata[i];
        add_marker(strays, (Text){marker, strlen(marker)});
    }
    strays_clear(later);
}
