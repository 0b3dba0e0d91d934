/* Reads a flat Arrow file or stream, which Arrow calls IPC. Feather is such a file. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/table/source.h"

/* Takes @payload, which is @archive's. */
Source *ipc_open(const Archive *archive, Payload *payload, const ReadContext *context,
                 GError **error);
