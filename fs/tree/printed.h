/*
 * Content that is printed section by section when it is read.
 * A reader that moves forward has the next ones printed on every core. All open files together keep
 * a bounded amount of printed text.
 */
#pragma once

#include "fs/tree/content.h"

typedef struct {
    int64_t start, end; /* in the file */
    void *what;         /* the file's own business; it lasts as long as the file */
} Section;

/* All are called from any thread. */
typedef struct {
    /* The section that holds @offset. It is the same each time, but may take work to find. */
    bool (*find)(void *data, int64_t offset, Section *section, GError **error);
    bool (*print)(void *data, const Section *section, GString *out, GError **error);
    GDestroyNotify free;
} SectionKind;

/* Takes @data. The first section is a header. */
Content *content_of_sections(int64_t size, const SectionKind *kind, void *data);
