/* Makes one batch of those of several files. Where two files have one key, their order decides. */
#pragma once

#include "store/change/batch/batch.h"

/* What becomes of a row whose key an earlier file has too. */
typedef enum {
    OVERLAP_SENT,    /* its cells are laid over the earlier row's, empty ones too */
    OVERLAP_FILLED,  /* only its filled cells are */
    OVERLAP_GAPS,    /* it only fills empty cells; any other difference is a clash */
    OVERLAP_IGNORED, /* the earlier file's rows stand */
    OVERLAP_WHOLE,   /* the later file's rows take the place of all with that key */
    OVERLAP_KEPT,    /* the rows of both stay */
} Overlap;

typedef struct FileBatches FileBatches;

FileBatches *file_batches_new(Spill *spill);
void file_batches_free(FileBatches *batches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileBatches, file_batches_free)

/* Takes the rows out of @batch, which is finished, and is that of the file @name. */
bool file_batches_add(FileBatches *batches, Batch *batch, const char *name, GError **error);

/* Whether all of its files have the same columns. */
bool file_batches_are_uniform(const FileBatches *batches);

/*
 * Lends the rows of all files in key order, those with one key too. @schema has every file's
 * columns, by id. Nothing can be added afterwards.
 */
const Batch *file_batches_sort(FileBatches *batches, const Schema *schema, Overlap overlap,
                               GError **error);

typedef struct {
    int64_t rows;        /* that had the key of another file's */
    int64_t overwritten; /* those of them that replaced one of its values */
    char *example;       /* tells of the first such value, or is NULL */
} Overlaps;

/* The sorted rows as one finished batch. Fails as ERROR_CLASH under OVERLAP_GAPS. */
Batch *file_batches_combine(FileBatches *batches, Overlaps *overlaps, GError **error);
