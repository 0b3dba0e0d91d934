/*
 * Input, sorted and ready to be replayed. Blocks are sorted and encoded on every core as they
 * arrive, so input that is in order is touched once, and its parts become chunks unchanged.
 */
#pragma once

#include "store/base/workers.h"
#include "store/change/batch/duplicates.h"
#include "store/change/batch/part.h"
#include "store/table/source.h"

typedef struct {
    Schema *schema; /* the input's columns, with their ids and keys */
    Duplicates policy;
    bool edits; /* the rows come in order, and bring their own ordinals and tombstones */
    Spill *spill;

    /* Complete once it is finished. */
    GPtrArray *parts; /* in key order, none overlapping the next */
    int64_t rows;
    Repeats repeats;
    /*
     * NULL if every row has all the columns. Else its rows are from files with different ones, and
     * a row's line is an index into this, which has a flag for each column.
     */
    GPtrArray *column_sets;

    JobQueue *queue;
    GArray *pending;
    double pending_fill;
    size_t jobs;
    int64_t last_time;
    bool is_disordered;
} Batch;

/* @spill must outlive the batch, and whatever is drafted from it. */
Batch *batch_new(const Schema *schema, Duplicates policy, Spill *spill);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

bool batch_add(Batch *batch, const Block *block, GError **error);
bool batch_finish(Batch *batch, GError **error);

/* Its rows in order, under @view, which finds columns by id. The batch must outlive it. */
Source *batch_replay(const Batch *batch, const Schema *view);
