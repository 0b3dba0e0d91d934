/*
 * Cuts delimited text into stretches of whole rows, which can then be read apart from each other.
 */
#pragma once

#include "store/input/container/payload.h"
#include "store/input/split/scan.h"

/* Starts zeroed, and may be filled again and again. */
typedef struct {
    char *text; /* ends with a line end, and a strip of spaces follows it */
    size_t size, capacity;
    size_t rows;
    int64_t line; /* of its first row */
} RowText;

void row_text_clear(RowText *row_text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowText, row_text_clear)

typedef struct {
    const Payload *payload;
    Dialect dialect;
    int64_t offset, line; /* of the next row */
    size_t row_bytes;     /* of recent rows, to know how much to read; starts as 0 */
} Cutter;

static inline bool cutter_is_done(const Cutter *cutter)
{
    return cutter->offset >= cutter->payload->size;
}

/*
 * Takes at least one row and at most @row_limit, and no more than a block's bytes unless one row is
 * larger. ERROR_REFUSED is about the row at the cutter's line, and its message is only the cause.
 */
bool cutter_next(Cutter *cutter, size_t row_limit, RowText *row_text, GError **error);
