/* Blocks as Arrow's record batches. All of this runs on any thread, and owns what it makes. */
#pragma once

#include "store/arrow/abi.h"
#include "store/output/arrow/field.h"

/* A struct with a child for each of @fields. A category has indexes of 32 bits. */
void arrow_schema_of(const GArray *fields, ArrowSchema *schema);

/* Refuses a value that its field does not hold. */
bool arrow_batch_of(const GArray *fields, const Block *block, ArrowArray *batch, GError **error);

/* One column of that. Text has offsets of 64 bits. False if a value does not fit. */
bool arrow_array_of(const ArrowField *field, const Block *block, ArrowArray *array);
