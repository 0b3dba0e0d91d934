/* Finds out into which columns a version has written values since its base, in one diff. */
#pragma once

#include "store/select/snapshot.h"

/* All that it points to is lent. */
typedef struct {
    size_t column; /* of the version */
    const Schema *view;
    const Block *block; /* under @view; its @row has the key */
    size_t row;
    const Cell *base; /* NULL if the row is new */
    Cell value;
} FirstWrite;

/* Calls @visit once for each column of @version that is @wanted and has a new value. No key is. */
bool first_writes_visit(const Snapshot *base, const Snapshot *version, const bool *wanted,
                        void (*visit)(void *data, const FirstWrite *write), void *data,
                        GError **error);
