/*
 * The three-way merge by cell. "Ours" is a draft, and "theirs" comes as its difference from a
 * "base" that both descend from. Only the stored rows at the keys of that difference are read.
 *
 * A change on one side wins, and the same change on both is none. A conflict is a cell with two new
 * values, a row that one side removed and the other changed, or a value that no longer fits its
 * column's type or unit.
 */
#pragma once

#include "store/base/problems.h"
#include "store/change/draft/draft.h"

/* The side that wins a conflict. */
typedef enum {
    PREFER_NEITHER,
    PREFER_OURS,
    PREFER_THEIRS,
} Preference;

/* All that it points to is lent. */
typedef struct {
    const char *name; /* of theirs, for messages */
    /*
     * From the base to theirs, as store/select/diff.h gives it. Its columns are paired with the
     * draft's by identity. Theirs says nothing of the draft's other columns.
     */
    Source *changes;
    /*
     * Theirs was shown only those columns. A row that it removes then just loses its values in
     * them, and goes only if it has no others.
     */
    bool some_columns;
    /* NULL, or by column of @changes: theirs lacks it, so its empty cells there are no change. */
    const bool *lacked;
    Preference preference;
    const Block *sent; /* NULL, or their sorted rows, with the lines that conflicts then name */
} Merge;

/*
 * Applies @merge to @draft, which has a version, and sets the draft's counts. Call it within the
 * transaction that began the draft.
 *
 * Fails as ERROR_CONFLICT, with a problem for each conflict, unless a side is preferred; and in any
 * case if the keys or the meaning of the times differ. A new value in a column that the draft lacks
 * is a conflict too, which either preference leaves out. After a failure the draft is of no use.
 */
bool merge_rows(Draft *draft, const Merge *merge, Spill *spill, GError **error);

/*
 * The same for rows that can be paired, but it adds each conflict to @conflicts, even if a
 * preference has settled it. One that is not settled leaves the draft of no use.
 */
bool merge_rows_listing(Draft *draft, const Merge *merge, Spill *spill, Problems *conflicts,
                        GError **error);
