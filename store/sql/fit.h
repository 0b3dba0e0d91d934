/*
 * Spells a dataset's values for columns on a server. Servers refuse what is too large, but they
 * round decimals and fractions of a second, and drop offsets, without a word. That is caught here.
 */
#pragma once

#include "store/sql/server_column.h"
#include "store/table/source.h"

enum {
    FIT_BYTES = 160
};

/* Rows are sent with the time first, if they have one, and then the schema's columns. */
static inline size_t fit_first_cell(const Schema *schema)
{
    return schema->time_name != NULL;
}

/* Whether the times can go into a column without a zone, and be read there as they print. */
bool fit_needs_no_zone(const TimeFormat *format);

/*
 * Sets @value to the @index'th value of a row, in @buffer or lent from the block. Returns NULL if
 * @column holds it exactly. Otherwise returns why not, and @value is spelled as in the dataset.
 */
const char *fit_value(const ServerColumn *column, const Schema *schema, const Block *block,
                      size_t row, size_t index, char buffer[FIT_BYTES], Text *value);
