/* What the first sheet of an xlsx file needs from its other parts: strings, and number formats. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/value/cell.h"

/* What a number format shows of a number. */
enum {
    SHOWS_DATE = 1 << 0,
    SHOWS_CLOCK = 1 << 1,
    SHOWS_ELAPSED = 1 << 2, /* [h]:mm, whose hours go on past 24 */
};

typedef struct {
    char *sheet_path;
    bool from_1904;
    bool true_1900;     /* LibreOffice does not count a 29 February in that year, as Excel does */
    GByteArray *styles; /* what each shows */
    GString *strings;
    GArray *string_ends;
} Workbook;

Workbook *workbook_open(const Archive *archive, GError **error);
void workbook_free(Workbook *workbook);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workbook, workbook_free)

/* False if there is no such shared string. */
bool workbook_string(const Workbook *workbook, size_t index, Text *text);
