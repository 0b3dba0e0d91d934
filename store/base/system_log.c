#include "store/base/system_log.h"

#include "store/base/text.h"

void system_log(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *shown = text_printable(message, -1, "\n");
    syslog(priority, "%s", shown);
}
