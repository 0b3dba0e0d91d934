/* Reads one column of some rows into a vector, and notes what its cells say about its type. */
#pragma once

#include "store/input/layout/layout.h"
#include "store/input/split/faults.h"
#include "store/input/syntax/numeral.h"
#include "store/input/typing/decimals.h"
#include "store/input/typing/strays.h"
#include "store/input/typing/units.h"

/* Rows that are read together, few enough to stay in the cache from column to column. */
typedef struct {
    const Fields *fields;
    const Row *rows;
    size_t count;
    size_t first; /* where in the block they go */
    Faults *faults;
} RowRun;

typedef struct {
    ColumnType type;
    char mark;            /* the decimal mark, or 0 if cells are kept as they are */
    bool settled;         /* it is text, whatever more cells there are */
    const Example *doubt; /* a cell that the mark is only a guess for, or NULL */
    const char *unit;     /* see Column */
    bool multiplies;      /* 1.2M is 1200000 */
    bool literal;         /* see LayoutColumn */
    int64_t counted_line; /* the cells up to here were counted in an earlier reading */
    ColumnType target;    /* what the cells become once they are read; undecided for nothing else */
    TimestampFormat time;
} ColumnRule;

/* How a column's cells suit the type of its ColumnTarget. */
typedef struct {
    bool fit, misfit;      /* some cell does, and some does not */
    bool altered;          /* one that does may be stored otherwise than it is read */
    bool zoned, plain;     /* a time has an offset, and one has none */
    TimePrecision written; /* the finest of the times, */
    TimePrecision needed;  /* and the same if 00:00 counts as a date */
} TargetEvidence;

/* Starts zeroed. */
typedef struct {
    unsigned kinds; /* of CellKind */
    /* The labels are among the numbers. Once it is settled as text, words are overestimated. */
    int64_t numbers, words, labels, last_line;
    Example doubt_point, doubt_comma, point, comma;
    Strays strays;
    UnitEvidence units;
    TargetEvidence target;
} ColumnEvidence;

void column_evidence_clear(ColumnEvidence *evidence);

/* Adds what later rows of the column showed, and leaves @later zeroed. */
void column_evidence_move(ColumnEvidence *evidence, ColumnEvidence *later);

/* The `missing` setting, made ready for comparing. */
typedef struct {
    GStrv texts;
    size_t number_count;
    Cell *numbers; /* plain decimals have no trailing zeros */
} Missing;

void missing_init(Missing *missing, GStrv texts);
void missing_clear(Missing *missing);

/* The CellKind of a trimmed cell. */
unsigned cell_kind(const Missing *missing, Text text);

/* Without the spaces around it in a sheet, and elsewhere without ="...". */
Text cell_unwrap(const LayoutColumn *column, Text text);

void cells_read(const RowRun *run, const LayoutColumn *column, ColumnRule rule,
                const Missing *missing, Vector *vector, ColumnEvidence *evidence);

/*
 * The same for cells that come as the column's type, in @from. The run may have any length, and its
 * fields only say whether they are ASCII.
 */
void cells_take(const RowRun *run, const Vector *from, const LayoutColumn *column, ColumnRule rule,
                const Missing *missing, Vector *vector, ColumnEvidence *evidence);
