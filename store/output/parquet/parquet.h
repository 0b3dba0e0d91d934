/* Writes rows as data.parquet, with typed columns. The same rows always give the same bytes. */
#pragma once

#include "store/table/source.h"

/*
 * Fills the empty regular file @fd, encoding on every core. The types of number columns are guessed
 * from the first rows; if later ones prove that wrong, the rows are opened again.
 */
bool parquet_write(RowsOpener open_rows, void *data, int fd, GError **error);
