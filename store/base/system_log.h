/* The daemon's own messages, which a mount in the foreground also shows on its terminal. */
#pragma once

#include <glib.h>
#include <syslog.h>

/* As syslog(), but with control characters written out, since messages hold users' names. */
void system_log(int priority, const char *format, ...) G_GNUC_PRINTF(2, 3);
