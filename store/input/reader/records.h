/*
 * Rows of a sheet or of JSON, where each cell has a type of its own and only the whole column can
 * settle one. They are spooled to a scratch file as CSV, and read back as that.
 */
#pragma once

#include "store/input/split/delimited_text.h"
#include "store/table/source.h"

typedef struct Records Records;

/* @name is for messages, in which a line is the number of a row. */
Records *records_new(const char *name, const char *scratch_directory, GError **error);
void records_free(Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_free)

/* Names the next column. A column that is added late is empty in the earlier rows. */
void records_add_column(Records *records, const char *name, ColumnHint hint);

/* Adds the next field of the row, in UTF-8. A NULL has length 0, as empty text has. */
void records_add_field(Records *records, const char *text, size_t length);

/* For sheets and JSON: adds a number of the producer's own to the row. */
void records_add_number(Records *records, const char *text, size_t length);

/* Says that the next field is shown as a percentage. */
void records_note_fraction(Records *records);

/* Fields that were not added are empty. Fails on a full disk, or a row past the limits. */
bool records_end_row(Records *records, GError **error);

/* Adds empty rows, so that the next one is at @line unless that has passed. */
bool records_skip_to(Records *records, int64_t line, GError **error);

/* Fills @table, which does not need @records afterwards. */
bool records_to_text(Records *records, DelimitedText *table, GError **error);
