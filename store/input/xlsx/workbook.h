/* The list of an xlsx file's sheets, and what they need from its other parts. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/value/cell.h"

/* What a number format shows of a number. */
enum {
    SHOWS_DATE = 1 << 0,
    SHOWS_CLOCK = 1 << 1,
    SHOWS_ELAPSED = 1 << 2, /* [h]:mm, whose hours go on past 24 */
    SHOWS_PERCENT = 1 << 3,
};

typedef struct {
    char *name;
    char *path; /* NULL for a chart or the like */
    bool hidden;
} SheetEntry;

typedef struct {
    GArray *sheets;         /* a SheetEntry for each */
    bool wants_calculation; /* when it is next opened */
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
