/* Writes rows as an Arrow file. The same rows always give the same bytes. */
#pragma once

#include "store/table/source.h"

/* @fd is an empty regular file. The rows are opened again only if a type must be widened. */
bool arrow_write(RowsOpener open_rows, void *data, int fd, GError **error);
