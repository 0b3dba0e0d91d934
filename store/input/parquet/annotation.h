/* What a column's stored values mean. */
#pragma once

#include "store/input/binary/values.h"
#include "store/parquet/footer.h"

/* By its logical type, or else its older converted one. An unknown one leaves it as stored. */
bool annotation_read(const Footer *footer, const Leaf *leaf, ValueType *type, GError **error);
