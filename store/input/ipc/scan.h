/* Reads the batches of a file a few thousand rows at a time, however large they are. */
#pragma once

#include "store/input/ipc/body.h"
#include "store/input/ipc/schema.h"

typedef struct IpcScan IpcScan;

/* Borrows all three, and starts at the first batch. */
IpcScan *ipc_scan_new(const Archive *archive, IpcMessages *messages, const IpcSchema *schema);
void ipc_scan_free(IpcScan *scan);

/* Hands over the next rows, or leaves @batch zeroed at the end. */
bool ipc_scan_next(IpcScan *scan, ArrowArray *batch, GError **error);
