/* Any rows as an Arrow stream, with a batch for each block. Batches are made on every core. */
#pragma once

#include "store/arrow/abi.h"
#include "store/table/source.h"

/*
 * Reads the rows to settle the types, and unless they are few, opens them again for the stream.
 * What they borrow must outlive that. The batches need nothing of it.
 */
bool arrow_stream_open(RowsOpener open, void *data, ArrowArrayStream *stream, GError **error);
