/* How the times of a whole column are read, and what the dataset keeps of that. */
#pragma once

#include "store/input/layout/layout.h"
#include "store/input/syntax/stated_zone.h"
#include "store/input/typing/century.h"

typedef struct {
    TimeFormat format;
    DateOrder order;
    Century century;
    bool buddhist;
    StatedZone named;  /* by the column's name */
    bool name_ignored; /* it states a zone, but the stored rows were not read by that */
    bool stays_plain;  /* the dataset has times without a zone */
} TimeRule;

TimeRule time_rule_decide(const Layout *layout, const ReadContext *context,
                          const TimeEvidence *evidence);

bool time_rules_differ(const TimeRule *a, const TimeRule *b);

/* The rule's format, with the zone or the offsets that the dataset takes from these rows. */
TimeFormat time_rule_format(const TimeRule *rule, const Layout *layout, const ReadContext *context,
                            const TimeEvidence *evidence);

/* Tells @source what was decided: in its notes, and in the memory for later files. */
void time_rule_report(const TimeRule *rule, const Layout *layout, const ReadContext *context,
                      const TimeEvidence *evidence, Source *source);
