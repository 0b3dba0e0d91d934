/* All that a command prints goes through here, so that no user's text can steer a terminal. */
#pragma once

#include <stdio.h>

#include "fs/tree/content.h"

/* Shows control characters, except for line ends, as in \u001b. */
void terminal_printf(FILE *stream, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* One name, on one line of standard output. */
void terminal_print_name(const char *name);

/* Writes to standard output: the very bytes, unless that is a terminal. */
bool terminal_write(Content *content, GError **error);
