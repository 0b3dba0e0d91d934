/* A slice of a version: some times, rows and columns, perhaps aggregated by period. */
#pragma once

#include "store/select/aggregate/reduce.h"
#include "store/select/filter.h"
#include "store/select/shape/fill.h"
#include "store/select/snapshot.h"
#include "store/value/lag.h"

typedef enum {
    SELECTOR_RANGE,
    SELECTOR_COLUMNS,
    SELECTOR_WHERE,
    SELECTOR_EVERY,
    SELECTOR_AGG,
    SELECTOR_SINCE,
    SELECTOR_EXCEPT,
    SELECTOR_HEAD,
    SELECTOR_TAIL,
    SELECTOR_FILL,
    SELECTOR_WIDE,
    SELECTOR_RELEASE,
} Selector;

/* Which version each row is taken from. release_open() applies it, before all the rest. */
typedef struct {
    bool is_first; /* the one that added it; or else that which was the newest */
    Lag lag;       /* this long after the row's time */
} Release;

/* Columns go by name, so that one selection suits every version. */
typedef struct {
    Interval times;
    GPtrArray *columns; /* of names, or NULL for all; those that a version lacks are left out */
    GArray *conditions; /* of Condition, which must all hold */
    Period period;      /* if set, rows are aggregated once the rest has been applied */
    Aggregates aggregates;
    Fill fill;    /* if fill/ was given */
    int64_t kept; /* the rows of each series that head/ or tail/ leaves */
    Release release;
    char *since;    /* a version, as it was written, to which changes are relative; or NULL */
    unsigned given; /* a bit for each Selector that was read */
} Selection;

/* Everything, to be narrowed. */
Selection selection_all(void);
void selection_clear(Selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selection, selection_clear)

static inline bool selection_has(const Selection *selection, Selector selector)
{
    return selection->given >> selector & 1;
}

static inline bool selection_aggregates(const Selection *selection)
{
    return period_is_set(selection->period);
}

/* Whether it has a selector that only select_shaped() applies. */
static inline bool selection_shapes(const Selection *selection)
{
    return selection->given &
           (1U << SELECTOR_HEAD | 1U << SELECTOR_TAIL | 1U << SELECTOR_FILL | 1U << SELECTOR_WIDE);
}

/* The stored columns that it shows: with `columns`, the keys and then those, in the order given. */
Schema *selection_shown(const Selection *selection, const Schema *schema);

/* Those, and after them the ones that only its conditions need. */
Schema *selection_needed(const Selection *selection, const Schema *schema);

/* Filters and aggregates. Decodes only the segments and columns that it needs. */
Source *select_open(const Snapshot *snapshot, const Selection *selection);

/*
 * The columns.csv of what select_open() gives. Segments that it takes whole are summed up from
 * their statistics.
 */
Source *select_summary(const Snapshot *snapshot, const Selection *selection, GError **error);
