/* Prints rows as data.csv: UTF-8, commas, LF, and quotes only where they are needed. */
#pragma once

#include "store/table/source.h"

/* Each of these appends to @out. */
void csv_print_text(GString *out, const char *text);
void csv_print_header(GString *out, const Schema *schema);
void csv_print_rows(GString *out, const Schema *schema, const Block *block);

/* Writes the header and every row at the position of @fd, printing on every core. */
bool csv_write_source(Source *source, int fd, GError **error);

/* The same, but hands the text, block by block, to @sink. */
typedef bool (*TextSink)(void *data, const GString *text, GError **error);
bool csv_print_source(Source *source, TextSink sink, void *data, GError **error);
