/* The parts of an Arrow file that describe its values. Each is a multiple of 8 bytes long. */
#pragma once

#include "store/arrow/ipc.h"
#include "store/output/arrow/field.h"

/* These two are messages, with their marker and length in front. No field is a category. */
GString *arrow_print_schema(const GArray *fields);
GString *arrow_print_batch(int64_t rows, const GArray *nodes, const GArray *buffers,
                           int64_t body_bytes);

/* @blocks has an IpcBlock for each batch. */
GString *arrow_print_footer(const GArray *fields, const GArray *blocks);
