/* Rows in blocks that end where the rows alone decide, and not how they happen to be stored. */
#pragma once

#include "store/table/source.h"

/* Borrows @rows. */
Source *regroup_open(Source *rows);
