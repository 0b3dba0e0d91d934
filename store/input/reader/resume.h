/*
 * Lets a reader begin at the bookmark of a file that has grown, and finds the next bookmark.
 *
 * A bookmark lies some rows above the end, and above any rows of a repeated hour that new rows may
 * yet decide. If the rows from there have any fault, or suggest another date order, decimal mark or
 * unit than the whole file did, the reader starts again from the top. So it only ever saves time.
 */
#pragma once

#include "store/input/reader/parse_job.h"

/* Follows the jobs of one reading, in order. */
typedef struct {
    Cutter top;      /* at the first row */
    Cutter next;     /* at the job to come */
    Cutter last;     /* at the last one that had rows */
    Cutter bookmark; /* at the last one that a reading can begin with */
    int64_t last_row_line;
    bool is_resumed;
} Resume;

/* Moves @cutter from the first row of @table to its bookmark, if it has one. */
Resume resume_begin(const DelimitedText *table, Cutter *cutter);

/* Call while the job still has its block. */
void resume_pass(Resume *resume, const ParseJob *job);

/* Whether a reading that resumed read the rows as the whole file would have had them read. */
bool resume_agrees(const DelimitedText *table, const Layout *layout, const Rules *rules,
                   const Evidence *evidence);

/* Leaves the bookmark, once all rows are read and the cutter is at @end_line. */
bool resume_finish(Resume *resume, const DelimitedText *table, int64_t end_line, const Rules *rules,
                   const Evidence *evidence, GError **error);
