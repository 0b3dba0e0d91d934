/* Applies a batch to a draft, visiting only the segments that it touches, on every core. */
#pragma once

#include "store/change/batch/batch.h"
#include "store/change/draft/draft.h"
#include "store/change/draft/patch.h"
#include "store/select/select.h"

/* What a batch does to the stored rows. */
typedef struct {
    CellRule cells;
    Interval cleared;       /* stored rows here go unless they are sent */
    const Selection *scope; /* NULL, or the series and columns that alone are cleared and emptied */
    bool may_be_rounded;    /* see rounding.h */
    bool may_be_doubles;    /* see PatchRule */
} Effect;

/*
 * @schema becomes the draft's; it has the batch's columns, by id. Sets the draft's counts, and
 * leaves the details in @stats, which is for @schema. If that has clashes, the draft is of no use.
 */
bool draft_patch(Draft *draft, const Batch *batch, const Schema *schema, Effect effect,
                 PatchStats *stats, GError **error);

/* The same for exact values, in all series and columns. */
static inline bool draft_apply(Draft *draft, const Batch *batch, const Schema *schema,
                               CellRule cells, Interval cleared, PatchStats *stats, GError **error)
{
    return draft_patch(draft, batch, schema, (Effect){.cells = cells, .cleared = cleared}, stats,
                       error);
}

/* The rows of @batch whose key the draft does not have. */
Batch *draft_pick_new_rows(const Draft *draft, const Batch *batch, GError **error);
