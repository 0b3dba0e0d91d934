/* What the schema of an Arrow column says about its arrays. */
#pragma once

#include "store/arrow/abi.h"
#include "store/base/error.h"
#include "store/input/binary/values.h"

/* Its buffers are the validity and then as below. A column of VALUE_NULL has none at all. */
typedef struct {
    ValueType type;      /* of fixed width: the data */
    size_t offset_width; /* if not 0: the offsets and the data */
    bool has_views;      /* the views, any number of buffers of data, and their sizes */
    ValueType index; /* if it has a width: the indexes, and all of the above is the dictionary's */
} ArrowEncoding;

/* Refuses by name what is nested, or means nothing as a cell. */
bool arrow_encoding_read(const ArrowSchema *column, ArrowEncoding *encoding, GError **error);
