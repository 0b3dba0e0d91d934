/*
 * Content that is printed section by section when it is read, from sections whose sizes are known.
 * A reader that moves forward has the next ones printed on every core. All open files together keep
 * a bounded amount of printed text.
 */
#pragma once

#include "fs/tree/content.h"

/* Appends section @index to @out. Called from any thread. */
typedef bool (*SectionPrinter)(void *data, size_t index, GString *out, GError **error);

/* Takes @data and @ends, which holds the offset after each section as int64_t, and is not empty. */
Content *content_of_sections(GArray *ends, SectionPrinter print, void *data,
                             GDestroyNotify free_data);
