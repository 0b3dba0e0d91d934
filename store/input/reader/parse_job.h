/* One stretch of a table on its way to a block. Jobs are read on every core at once. */
#pragma once

#include "store/input/reader/typed_block.h"

typedef enum {
    SKIPPED_BLANK,
    SKIPPED_COMMENT,
    SKIPPED_REPEAT,    /* the header, or a line around it, again */
    SKIPPED_NOTE,      /* below the last row */
    SKIPPED_LOST_HOUR, /* an empty row at a time that the clocks jumped over */
    SKIPPED_COUNT,
} Skipped;

typedef struct {
    /* Lent, and not changed while it is read. */
    const Layout *layout;
    const Rules *rules;
    const Missing *missing;
    RowText row_text;
    TypedBlock typed; /* in place of the text, if it has an input; running takes its block */

    /* What reading gives. */
    Block *block;
    GArray *repeats; /* an OddTime for each row in a repeated hour */
    Evidence *evidence;
    Faults faults;
    Faults notes; /* its last lines, which are faults if a later job has rows */
    bool has_rows;
    bool broken; /* it could not be split, so nothing after it can be trusted */
    int64_t skipped[SKIPPED_COUNT];

    Fields fields;
} ParseJob;

ParseJob *parse_job_new(const Layout *layout, const Missing *missing);
void parse_job_free(ParseJob *job);

/* A JobFunc. It may be run again once its block, evidence and faults were taken. */
void parse_job_run(void *job);
