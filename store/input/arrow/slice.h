/*
 * Turns some rows of one Arrow array into cells, on any thread.
 *
 * The interface gives no sizes of buffers. So each is trusted to be as long as the array's length
 * needs, and the data to reach the last offset. All other offsets, views and indexes are checked.
 */
#pragma once

#include "store/input/arrow/encoding.h"

typedef struct {
    const ArrowEncoding *encoding;
    const ArrowArray *array;
    size_t first, rows;
} ArrowSlice;

/* Whether @array has the buffers of @encoding, and at least @rows rows. */
bool arrow_array_is_sound(const ArrowArray *array, const ArrowEncoding *encoding, int64_t rows);

/* About how much text its cells will hold. */
size_t arrow_slice_text_bytes(const ArrowSlice *slice);

/* Sets the first cells of @vector by @read. */
bool arrow_slice_read(const ArrowSlice *slice, ValuesReader read, Vector *vector,
                      ValueFault *fault);
