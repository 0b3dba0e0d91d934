/* What every mode makes of stored rows: a rule for each cell, and a region that is cleared. */
#pragma once

#include "store/change/draft/rounding.h"
#include "store/db/log.h"
#include "store/table/key.h"
#include "store/value/spans.h"

typedef enum {
    CELLS_SENT,   /* every cell of the input's columns is written, empty ones too */
    CELLS_FILLED, /* only its filled cells */
    CELLS_GAPS,   /* only into empty cells; any other difference is a clash */
    CELLS_ALL,    /* as CELLS_SENT, and the columns that it lacks are emptied */
    CELLS_NONE,   /* the rows that it names are removed */
} CellRule;

typedef struct {
    const Schema *schema; /* of the stored rows, the sent rows and the result */
    CellRule cells;
    Interval cleared;     /* stored rows here are removed unless they are sent, */
    const GArray *series; /* if they meet these conditions, which may be NULL */
    /* NULL, or by column: only these are emptied, and a row is removed only if it has no others. */
    const bool *scoped;
    bool whole_keys;              /* naming a key replaces all the stored rows that have it */
    const bool *sent;             /* by column: every row has it */
    const GPtrArray *column_sets; /* as the batch's, but by the columns of @schema */
    const bool *by_value;         /* by column: a cell that respells the stored one is no change */
    Rounding *rounding;           /* NULL unless the input may be a spreadsheet's */
    bool may_be_doubles;          /* the double of a longer stored fraction is no change */
    const Schema *with_dropped;   /* @schema and then the stored columns that it lacks, if any */
} PatchRule;

/* Whether the value in @column of a row that is sent goes, even if no other takes its place. */
static inline bool rule_erases(const PatchRule *rule, size_t column)
{
    if (rule->cells == CELLS_ALL || rule->cells == CELLS_NONE)
        return !rule->scoped || rule->scoped[column];
    return rule->cells == CELLS_SENT && rule->sent[column];
}

typedef struct {
    Block *row; /* the stored one */
    size_t column;
    char *sent;
} Clash;

/* What making patches found. */
typedef struct {
    Counts counts;
    Interval touched;
    Spans resent;
    int64_t ambiguous;  /* stored rows that share a key which only some cells were sent for */
    GPtrArray *clashes; /* the first PROBLEMS_LISTED */
    int64_t clash_count;
    int64_t emptied; /* changed rows that would have been removed, but for a scope of columns */
    int64_t *overwritten; /* by column: how many values became other values, placeholders aside */
    Interval overwritten_times; /* holds all of those */
} PatchStats;

PatchStats stats_new(const Schema *schema);
void stats_clear(PatchStats *stats);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PatchStats, stats_clear)

/* Adds @from, which is of later rows, and takes its clashes. */
void stats_move(PatchStats *stats, PatchStats *from, const Schema *schema);

/*
 * The patch that applies @sent to @stored: whole rows and tombstones, or no rows if nothing
 * changes. The first @named_rows stored rows have a key that was sent before these rows.
 * @stored may have the columns of `with_dropped`. Adds the growth of the cells' size to
 * @cell_bytes.
 */
Block *patch_make(const PatchRule *rule, const Block *stored, const Block *sent, size_t named_rows,
                  PatchStats *stats, int64_t *cell_bytes);

/* Whether @stored has placeholders for text that would tell what becomes of a row. */
bool patch_needs_true_text(const PatchRule *rule, const Block *stored, const Block *sent);
