/* Keeps typed rows that come only once, as a query's do, so that they can be read again. */
#pragma once

#include "store/input/reader/typed.h"

typedef struct RowSpool RowSpool;

/* @name is for messages, in which a line is the number of a row. */
RowSpool *row_spool_new(const char *name, const char *scratch_directory);
void row_spool_free(RowSpool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowSpool, row_spool_free)

/* All columns come before the first row. */
void row_spool_add_column(RowSpool *spool, const char *name, ColumnHint hint);

/* Adds the next cell of the row. A number is parsed here, once. A NULL has length 0. */
void row_spool_add_cell(RowSpool *spool, const char *text, size_t length);

/* After a cell for each column. Fails on a full disk, or a row past the limit. */
bool row_spool_end_row(RowSpool *spool, GError **error);

/* A SourceOpener whose data is a RowSpool with all its rows, which must outlive the source. */
Source *row_spool_open(void *spool, const ReadContext *context, GError **error);
