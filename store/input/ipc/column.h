/* Some values of an array, read into memory. Those of varying length get offsets of 64 bits. */
#pragma once

#include "store/input/ipc/body.h"

/* Its bytes are counted by reference, and never change below `size`. */
typedef struct {
    char *bytes;
    size_t size, capacity;
} IpcBytes;

/* Starts zeroed. A dictionary grows while other threads read what it has lent. */
typedef struct {
    int64_t rows;
    bool has_nulls;
    IpcBytes buffers[3];
} IpcColumn;

void ipc_column_clear(IpcColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(IpcColumn, ipc_column_clear)

/* About how much memory those rows would take. @rows is far below 2^31. */
bool ipc_array_measure(const IpcArray *array, int64_t first, size_t rows, size_t *bytes,
                       GError **error);

/* Adds rows that were measured. */
bool ipc_column_append(IpcColumn *column, const IpcArray *array, int64_t first, size_t rows,
                       GError **error);

/* Makes @array of the rows so far. It may outlive @column. */
void ipc_column_lend(const IpcColumn *column, ArrowArray *array);
