/* What only a whole column can settle: types, decimal marks, day and month order, zone and unit. */
#pragma once

#include "store/input/typing/times.h"

typedef struct {
    TimeEvidence time;
    size_t count;
    ColumnEvidence columns[];
} Evidence;

Evidence *evidence_new(size_t columns);
void evidence_free(Evidence *evidence);

/* Adds what later rows showed, and leaves @later empty. */
void evidence_move(Evidence *evidence, Evidence *later);

typedef struct {
    TimeRule time;
    ColumnRule columns[];
} Rules;

/* The best reading of the rows so far, for g_free(). It may point into @evidence. */
Rules *rules_decide(const Layout *layout, const ReadContext *context, const Evidence *evidence);

/* Whether the two give other results for rows like those in @evidence. */
bool rules_differ(const Rules *a, const Rules *b, const Evidence *evidence);

Schema *rules_schema(const Rules *rules, const Layout *layout, const ReadContext *context,
                     const Evidence *evidence);

/* Tells @source what was decided: in its notes, and in the spellings for later files. */
void rules_report(const Rules *rules, const Layout *layout, const ReadContext *context,
                  const Evidence *evidence, Source *source);
