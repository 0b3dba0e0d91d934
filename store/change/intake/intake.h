/* Reads an input to its end into a batch, and works out the schema that it leads to. */
#pragma once

#include "store/change/batch/combine.h"
#include "store/change/intake/plan.h"
#include "store/change/intake/sent_input.h"
#include "store/input/input.h"

typedef struct {
    Plan plan;
    ReadContext context; /* with the same settings and known schema as the plan */
    SourceOpener open;
    void *open_data;
    const char *interval;     /* rows outside it are discarded; may be NULL */
    const Interval *resolved; /* NULL, or what an earlier reading showed that to mean */
    FileVisitor screen;       /* if it has a `visit`, that may refuse each file of a delivery */
    bool has_earlier_rows;    /* which were judged when they came, so rules refuse none */
} IntakeRequest;

typedef struct {
    Batch *batch;
    Schema *schema;    /* of the next version */
    GPtrArray *inputs; /* a SentInput for each that had rows, in order; NULL if there is none */
    Interval kept;     /* what the request's interval was taken to mean */
    int64_t discarded;
    char *notes, *date_orders; /* may be NULL */
    Overlaps overlaps;         /* between its files */
    char *wanted_keys;         /* NULL, or the `keys` under which those would be different series */
    bool typed;                /* see Source */
    bool may_leave_gaps;       /* see column_rules_leave_doubt() */
    bool has_earlier_rows;     /* it is from intake_add_earlier_rows() */
} Intake;

/* Refuses duplicates as the settings say, unless they show a first file to be panel data. */
Intake *intake_read(const IntakeRequest *request, Spill *spill, GError **error);

void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)
