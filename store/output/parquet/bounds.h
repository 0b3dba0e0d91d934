/* The statistics of a field's values, by which engines skip row groups and files. */
#pragma once

#include "store/base/extent.h"
#include "store/output/parquet/field.h"

enum {
    BOUND_BYTES = 64, /* where a text bound is cut */
};

typedef struct {
    int64_t rank; /* a word, changed so that it sorts as an integer */
    uint8_t length;
    char text[BOUND_BYTES + 1]; /* one byte more shows that the value is longer */
} Bound;

/* Starts zeroed. Decimals get no least and greatest value. */
typedef struct {
    int64_t nulls;
    bool known;
    Bound least, greatest;
} Bounds;

void bounds_add_words(Bounds *bounds, FieldType type, const int64_t *words, size_t count);
void bounds_add_text(Bounds *bounds, Text text);
void bounds_merge(Bounds *bounds, FieldType type, const Bounds *other);

/* These two need `known`. */
int64_t bounds_word(const Bounds *bounds, FieldType type, bool upper);

/*
 * Short, valid UTF-8 that no value passes; @exact says whether it is one of the values. NULL if
 * there is no such text.
 */
GString *bounds_text(const Bounds *bounds, bool upper, bool *exact);
