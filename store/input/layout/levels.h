/* Joins a header that takes several lines, as in "Close AAA" from "Close" above "AAA". */
#pragma once

#include "store/input/layout/header.h"

/* Changes the names of @header, unless the dataset or its settings know them as they are. */
void header_join_levels(Header *header, const Settings *settings, const NameIndex *known);
