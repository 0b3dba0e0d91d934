/* Small jobs on text that several folders need. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define UTF8_BOM "\xef\xbb\xbf"

/* @text, past its byte order mark if it has one. */
static inline char *text_skip_bom(char *text)
{
    return text + (g_str_has_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
}

/* Where @text is in @list, which ends with NULL. -1 if it is not. */
int text_index(const char *const *list, const char *text);

/* Whether no byte is NUL or outside ASCII. Looks at all of them, many at a time. */
bool text_is_ascii(const char *text, size_t length);

/*
 * Prints @text between two quotes, and doubles each @close in it. @out has room for 2 * @length +
 * 2.
 */
static inline char *quoted_print(char *out, char open, char close, const char *text, size_t length)
{
    const char *end = text + length;
    *out++ = open;
    for (const char *quote; (quote = memchr(text, close, end - text)); text = quote + 1) {
        out = mempcpy(out, text, quote + 1 - text);
        *out++ = close;
    }
    out = mempcpy(out, text, end - text);
    *out++ = close;
    return out;
}

void quoted_append(GString *out, char open, char close, const char *text, size_t length);

/*
 * @text as a terminal can safely show it: valid UTF-8, with each character that moves the cursor or
 * reorders the line written as in \u001b, except for those in @kept. JSON stays the same JSON.
 * @length may be -1.
 */
char *text_printable(const char *text, gssize length, const char *kept);

/* The first of NAME_2, NAME_3 and so on, counting on from @number, that @is_taken denies. */
char *name_numbered(const char *name, int *number, bool (*is_taken)(void *data, const char *name),
                    void *data);
