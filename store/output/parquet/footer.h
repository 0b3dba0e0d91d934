/* Reads back the footer of a Parquet file that this program wrote, so that it can be continued. */
#pragma once

#include "store/output/parquet/metadata.h"

/* Starts zeroed. */
typedef struct {
    GArray *fields; /* of Field, without `column` */
    GStringChunk *names;
    FileInfo file;
    int64_t offset; /* where the row groups end and the footer starts */
} Footer;

/* Refuses any other file: one whose footer could not be written again as it is. */
bool footer_read(Footer *footer, int fd, int64_t size, GError **error);
void footer_clear(Footer *footer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Footer, footer_clear)
