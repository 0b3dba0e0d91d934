/* Reads the first visible sheet of an xlsx file as rows, whose lines are its row numbers. */
#pragma once

#include "store/input/table.h"
#include "store/input/unpack.h"

bool sheet_read(const Packed *packed, Records *records, GError **error);
