/* What the currencies and units in a column's cells show, and whether they make it a measurement.
 */
#pragma once

#include "store/input/split/faults.h"
#include "store/input/syntax/amount.h"
#include "store/table/unit.h"

typedef struct {
    char name[UNIT_SIZE];
    Example example;
} UnitSeen;

/* Starts zeroed. */
typedef struct {
    unsigned traits;       /* of AmountTrait */
    UnitSeen first, other; /* the first unit, and the first that differs from it */
    Example label;         /* the first cell that may be a label */
    Example footnote;      /* the first cell with such a mark */
    bool labels_vary;
    bool bare; /* a number other than 0 has no unit */
} UnitEvidence;

void unit_evidence_add(UnitEvidence *evidence, const Amount *amount, int64_t line, Text cell);
void unit_evidence_clear(UnitEvidence *evidence);

/* Adds what later rows showed, and leaves @later zeroed. */
void unit_evidence_move(UnitEvidence *evidence, UnitEvidence *later);

/* Whether cells such as 12B or 5m are labels, in a column whose type is not known. */
bool units_are_labels(const UnitEvidence *evidence);

/* Whether K, M and B are multiples, in a column whose earlier files had the unit @stored or NULL.
 */
bool units_multiply(const UnitEvidence *evidence, const char *stored);

/* The column's unit, as an interned string, or NULL. */
const char *units_name(const UnitEvidence *evidence, const char *stored);

/* What reading as numbers did to the cells, for the log. NULL if nothing. */
char *units_describe(const UnitEvidence *evidence, const char *stored);
