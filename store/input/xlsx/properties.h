/* What a workbook says of itself. Spreadsheets keep the comments, and set the rest as they save. */
#pragma once

#include "store/input/container/unpack.h"

#define PROPERTIES_PART "docProps/core.xml"

/* A text that it lacks is NULL. */
typedef struct {
    char *comments;
    char *saved_by;
    char *saved_at;   /* in ISO 8601 */
    int64_t revision; /* LibreOffice counts its saves; otherwise mostly 0 */
} Properties;

/* Leaves out what cannot be read, since a workbook needs none of it. */
Properties properties_read(const Archive *archive);
void properties_clear(Properties *properties);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Properties, properties_clear)
