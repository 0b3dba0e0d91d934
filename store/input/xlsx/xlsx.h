/* Reads the sheet that `sheet` names, or else the first visible one that has data. */
#pragma once

#include "store/input/container/unpack.h"
#include "store/table/source.h"

Source *xlsx_open(const Archive *archive, const ReadContext *context, GError **error);
