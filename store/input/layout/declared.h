/* Reads what the lines above a header declare about its cells. */
#pragma once

#include "store/input/layout/header.h"

/* Their markers of a missing value, as in "NoData: -9999". NULL if there are none. */
GStrv header_declared_missing(const Header *header);
