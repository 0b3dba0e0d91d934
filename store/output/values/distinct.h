/* The distinct texts among some cells, and which of them each cell has. */
#pragma once

#include "store/table/block.h"

typedef struct {
    size_t count;
    Text *texts; /* in the order in which they first come; lent from the vector, or in `printed` */
    GStringChunk *printed;
} Distinct;

/* Sets each of @codes to the index of that row's text, or to -1 if its cell is empty. */
Distinct vector_find_distinct(const Vector *vector, size_t rows, int32_t *codes);
void distinct_clear(Distinct *distinct);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Distinct, distinct_clear)
