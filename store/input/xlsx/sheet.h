/* Reads the first visible sheet of an xlsx file as rows, whose lines are its row numbers. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/input/reader/records.h"

bool sheet_read(const Archive *archive, Records *records, GError **error);
