/*
 * A change as the checks see it: what was stored, what was sent, and what the draft made of the
 * two. They judge by what the draft would lose, so intervals and scopes need no rules of their own.
 */
#pragma once

#include "store/change/draft/draft.h"
#include "store/change/draft/patch.h"
#include "store/change/intake/intake.h"
#include "store/select/aggregate/series.h"
#include "store/select/footprint.h"

typedef struct {
    const char *check, *input;
    char *column; /* may be NULL */
    char *message;
} Finding;

typedef struct {
    /* The caller sets these, which are lent. */
    Draft *draft;
    const Settings *settings; /* with those that hold for this change alone */
    Mode mode;
    const char *input_name;
    const Intake *intake;
    const PatchStats *stats;
    Interval cleared;

    Schema *stored;      /* NULL if no stored row can be compared with those that were sent */
    GPtrArray *segments; /* the stored ones, once they are needed */
    bool inputs_overlap; /* there are several inputs, and some of their rows have the same key */
    const char *check;   /* the one that is running */
    GPtrArray *findings;
} Inspection;

/* Notes what is stored. Call it before the batch is applied to the draft. */
bool inspection_begin(Inspection *inspection, GError **error);
void inspection_clear(Inspection *inspection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inspection, inspection_clear)

/*
 * Says, on one line, what was noticed, what would be lost and what to do instead. The same change
 * must give the same words on another day and under another name, since they are what is confirmed.
 * @input is NULL for the change as a whole, and @column may be NULL.
 */
void inspection_report(Inspection *inspection, const SentInput *input, const char *column,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Each input that had rows, and then NULL. */
const SentInput *inspection_input(const Inspection *inspection, size_t index);

/* The time and keys of @schema and, unless it is NULL, its column @name. */
Schema *view_of_column(const Schema *schema, const char *name);

/* Rows of @input, under a @view whose columns are found by name. */
Block *sent_input_rows_as(const SentInput *input, const Block *rows, const Schema *view);

/* Returns false to stop. */
typedef bool (*RowVisitor)(const Schema *view, const Block *block, size_t row, void *data);

/* Visits the sent rows in order, with their keys and the @column, which may be NULL. */
bool visit_sent(Inspection *inspection, const char *column, RowVisitor visit, void *data,
                GError **error);

/* The same for the rows within @times of inspection_segments(). */
bool visit_stored(Inspection *inspection, Interval times, Footprint *series, const char *column,
                  RowVisitor visit, void *data, GError **error);

/* How many stored rows go. Under a scope of columns, so does a row that is emptied in those. */
static inline int64_t inspection_removed(const Inspection *inspection)
{
    return inspection->stats->counts.removed + inspection->stats->emptied;
}

/* The keys of those rows. Reads only the segments that differ. */
bool visit_removed(Inspection *inspection, RowVisitor visit, void *data, GError **error);

/* The stored segments that may hold @series, which is widened to all times. NULL asks for all. */
GPtrArray *inspection_segments(Inspection *inspection, Footprint *series, GError **error);

/* Whether a stored value outside the column @but, which may be -1, would be replaced or removed. */
bool inspection_loses_values(const Inspection *inspection, int but);

/* A set of series, each by its series_hash(). Adding says whether it is new. */
GHashTable *series_set_new(void);
bool series_set_add(GHashTable *set, uint64_t hash);

/* A RowVisitor that adds to such a set. */
bool series_collect(const Schema *view, const Block *block, size_t row, void *set);

/* For messages. */
char *cell_excerpt(Cell cell);
static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
