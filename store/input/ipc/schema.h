/* The schema of an Arrow file, as Arrow's C interface would give it. */
#pragma once

#include "store/input/arrow/encoding.h"
#include "store/input/ipc/messages.h"

/* How a column lies in the file. */
typedef struct {
    ArrowEncoding encoding;
    int64_t dictionary_id; /* if the encoding has an index */
} IpcField;

/* Starts zeroed. */
typedef struct {
    /* Here all values of varying length have offsets of 64 bits, as column.h reads them. */
    ArrowSchema described;
    size_t count;
    IpcField *fields;
} IpcSchema;

bool ipc_schema_read(IpcSchema *schema, FlatTable table, GError **error);
void ipc_schema_clear(IpcSchema *schema);
