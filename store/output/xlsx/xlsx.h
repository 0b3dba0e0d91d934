/* Writes rows as data.xlsx, in one sheet. The same rows always give the same bytes. */
#pragma once

#include "store/table/source.h"

/* Refuses what a sheet cannot hold. A caller that knows @rows can so refuse before reading any. */
bool xlsx_check_size(const Schema *schema, int64_t rows, GError **error);

/*
 * Fills the empty regular file @fd, keeping rows in @scratch_directory meanwhile. Too many rows or
 * columns, or too long a cell, is ERROR_REFUSED: nothing is ever cut short. @comments, which
 * may be NULL, go into the document's properties.
 */
bool xlsx_write_source(Source *source, const char *comments, int fd, const char *scratch_directory,
                       GError **error);
