/* Reads a flat Parquet file. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/table/source.h"

/* Takes @payload, which is @archive's. */
Source *parquet_open(const Archive *archive, Payload *payload, const ReadContext *context,
                     GError **error);
