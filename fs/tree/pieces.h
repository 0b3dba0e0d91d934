/*
 * Content that is printed piece by piece when it is read, from pieces whose sizes are known. A
 * reader that moves forward has the next ones printed on every core. All open files together keep
 * a bounded amount of printed text.
 */
#pragma once

#include "fs/tree/content.h"

/* Appends piece @index to @out. Called from any thread. */
typedef bool (*PiecePrinter)(void *data, size_t index, GString *out, GError **error);

/* Takes @data and @ends, which holds the offset after each piece as int64_t, and is not empty. */
Content *content_of_pieces(GArray *ends, PiecePrinter print, void *data, GDestroyNotify free_data);
