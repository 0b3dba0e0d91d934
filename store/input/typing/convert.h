/*
 * Every cell is first read as a number or as text. This step makes integers, booleans and
 * timestamps of them, and gives keys their canonical form.
 */
#pragma once

#include "store/input/typing/cells.h"

/* Converts that column of @block, which has its lines, and notes how the cells suit its target. */
void cells_convert(const Layout *layout, size_t column, const ColumnRule *rule,
                   const Missing *missing, Block *block, TargetEvidence *evidence, Faults *faults);

/* Adds what a later part of the column showed. */
void target_evidence_add(TargetEvidence *evidence, const TargetEvidence *later);

/* Sets `target` and `time` of a @rule that already says how the cells are read. */
void target_decide(ColumnRule *rule, const LayoutColumn *column, const TargetEvidence *evidence);

/* Whether the two store other cells for rows like those in @evidence. */
bool targets_differ(const ColumnRule *a, const ColumnRule *b, const TargetEvidence *evidence);
