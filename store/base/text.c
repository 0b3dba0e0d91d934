#include "store/base/text.h"

#include <stdint.h>

#include "store/base/vectorize.h"

int text_index(const char *const *list, const char *text)
{
    for (int i = 0; list[i]; i++)
        if (g_str_equal(list[i], text))
            return i;
    return -1;
}

VECTORIZED bool text_is_ascii(const char *text, size_t length)
{
    uint8_t most = 0;
    for (size_t i = 0; i < length; i++) {
        uint8_t below = text[i] - 1;
        most = MAX(most, below);
    }
    return most < 0x7F;
}

void quoted_append(GString *out, char open, char close, const char *text, size_t length)
{
    size_t start = out->len;
    g_string_set_size(out, start + 2 * length + 2);
    g_string_truncate(out, quoted_print(out->str + start, open, close, text, length) - out->str);
}

static bool sets_direction(gunichar character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *text, gssize length, const char *kept)
{
    g_autofree char *valid = g_utf8_make_valid(text, length);
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if ((g_unichar_iscntrl(character) || sets_direction(character)) && !strchr(kept, *at))
            g_string_append_printf(shown, "\\u%04x", character);
        else
            g_string_append_unichar(shown, character);
    }
    return g_string_free(shown, false);
}

char *name_numbered(const char *name, int *number, bool (*is_taken)(void *data, const char *name),
                    void *data)
{
    for (;;) {
        g_autofree char *numbered = g_strdup_printf("%s_%d", name, ++*number);
        if (!is_taken(data, numbered))
            return g_steal_pointer(&numbered);
    }
}
