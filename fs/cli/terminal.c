#include "fs/cli/terminal.h"

#include <unistd.h>

#include "fs/cli/meter.h"
#include "store/base/text.h"

enum {
    SHOWN_BYTES = 64 << 10,
    CHARACTER_BYTES_MAX = 4,
};

static void show(FILE *stream, const char *text, gssize length, const char *kept)
{
    g_autofree char *shown = text_printable(text, length, kept);
    meter_clear();
    fputs(shown, stream);
}

void terminal_printf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    show(stream, text, -1, "\n");
    fflush(stream);
}

void terminal_print_name(const char *name)
{
    show(stdout, name, -1, "");
    putchar('\n');
}

bool terminal_write(Content *content, GError **error)
{
    if (!isatty(STDOUT_FILENO))
        return content_write(content, STDOUT_FILENO, error);
    for (int64_t offset = 0; offset < content->size;) {
        g_autoptr(GBytes) part =
            content_read(content, offset, SHOWN_BYTES + CHARACTER_BYTES_MAX, error);
        if (!part)
            return false;
        size_t size, end = SHOWN_BYTES;
        const char *text = g_bytes_get_data(part, &size);
        while (end < size && (text[end] & 0xc0) == 0x80) /* no character is cut in two */
            end++;
        end = MIN(end, size);
        show(stdout, text, (gssize)end, "\n\t");
        offset += (int64_t)end;
    }
    return true;
}
