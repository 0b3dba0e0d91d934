/* Reads the row groups of a flat file as blocks, with the columns spread over the cores. */
#pragma once

#include "store/input/binary/frame.h"
#include "store/parquet/footer.h"

/* The fields of @frame are the leaves of @footer. The arguments outlive the source. */
Source *scan_open(int fd, const Footer *footer, const Frame *frame, const char *scratch_directory);
