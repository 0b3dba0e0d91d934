/* Writes rows as data.parquet, with typed columns. The same rows always give the same bytes. */
#pragma once

#include "store/table/source.h"

/*
 * Fills the empty regular file @fd, encoding on every core. The rows are opened again only if a
 * value does not fit the type that its column normally has.
 */
bool parquet_write(RowsOpener open_rows, void *data, int fd, GError **error);
