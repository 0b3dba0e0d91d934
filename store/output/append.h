/*
 * Writes a file's rows and then more rows to a new file. The old one keeps its columns, and rows
 * that do not fit them are refused. @fd is an empty regular file.
 */
#pragma once

#include "store/input/input.h"

/* To any CSV file with commas and a header. Columns that the rows lack stay empty. */
bool append_csv(const InputFile *old, Source *rows, int fd, GError **error);

/* These two take only a file that this program wrote, with the same columns in the same order. */
bool append_parquet(const InputFile *old, Source *rows, int fd, GError **error);
bool append_xlsx(const InputFile *old, Source *rows, int fd, const char *scratch_directory,
                 GError **error);
