/* What is remembered of one input in its own order, which its sorted batch no longer shows. */
#pragma once

#include "store/table/source.h"

enum {
    INPUT_HEAD_ROWS = 64,
    INPUT_TAIL_ROWS = 1000,
};

/* It covers every row that was read, also those outside the change's interval. */
typedef struct {
    char *name;
    Schema *schema; /* of the two blocks */
    Block *head;    /* the first rows; NULL if there were none */
    Block *tail;    /* the last rows, or in the end only the last if the file has its line end */
    FileFacts file;
    Schema *read; /* as the input gave it in the end, with its own units */

    uint64_t first_series; /* the least series_hash() in the head, whatever order its rows have */
    int64_t rows;
    Interval times;
    int64_t rises, falls; /* of the time, from one row to the next */
    /* Whenever the time started over, the next series sorted after the last, as s9, s10 or A, B. */
    bool series_sorted;
} SentInput;

SentInput *sent_input_new(const char *name, const Schema *schema);
void sent_input_free(SentInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SentInput, sent_input_free)

/* @block has rows. */
void sent_input_add(SentInput *input, const Block *block);

/* Takes the facts of @source, which has ended. */
void sent_input_finish(SentInput *input, Source *source);

/* Compares the key columns as people sort them: s9 comes before s10. */
int series_compare_naturally(const Schema *schema, const Block *a, size_t a_row, const Block *b,
                             size_t b_row);
