/* The statistics and availability of each column: the rows of columns.csv. */
#pragma once

#include "store/table/source.h"

/* Takes over @input, which is in time order. Gives a row for its time and each of its columns. */
Source *summary_open(Source *input);
