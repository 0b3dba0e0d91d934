/* A Parquet file that this program wrote, as the writer needs it in order to continue it. */
#pragma once

#include "store/output/parquet/metadata.h"
#include "store/parquet/footer.h"

/* Starts zeroed. */
typedef struct {
    Footer footer;
    GArray *fields; /* of Field, without `column` */
    FileInfo info;
} OwnFile;

/* Refuses any other file: one whose footer could not be written again as it is. */
bool own_file_read(OwnFile *own, int fd, int64_t size, GError **error);
void own_file_clear(OwnFile *own);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OwnFile, own_file_clear)
