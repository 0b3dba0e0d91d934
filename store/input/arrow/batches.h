/* Arrow's record batches as a Frame. They are cut into blocks, which are made on every core. */
#pragma once

#include "store/arrow/abi.h"
#include "store/input/binary/frame.h"

/* Both run on the thread that reads the rows. A batch may be released on any. */
typedef struct {
    void (*rewind)(void *data); /* called before the first batch too */
    /* Hands over a struct array as slice.h trusts it, or leaves @batch zeroed at the end. */
    bool (*next)(void *data, ArrowArray *batch, GError **error);
    void *data;
    GDestroyNotify free_data; /* may be NULL */
    int64_t rows;             /* of all of them; 0 if they are not known ahead */
} ArrowBatches;

/*
 * Takes @batches, also if it fails, and borrows @schema only for the call. What pandas noted in its
 * metadata is applied. @format starts the notes. A column with a dictionary is a category.
 */
Frame *arrow_frame_new(const char *name, const char *format, const ArrowSchema *schema,
                       ArrowBatches batches, GError **error);
