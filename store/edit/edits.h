/* The rows in which a saved workbook differs from the version that it was made from. */
#pragma once

#include "store/edit/saved_sheet.h"

/* Both blocks are in key order. A row that only one of them has was removed, or added. */
typedef struct {
    Schema *schema;
    Block *before, *after;
} Edits;

void edits_clear(Edits *edits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Edits, edits_clear)

static inline bool edits_are_none(const Edits *edits)
{
    return !edits->before->rows && !edits->after->rows;
}

/* All that it points to is lent. */
typedef struct {
    const SavedSheet *sheet;
    const Snapshot *base;
    const Selection *selection;
    const Settings *settings;
    bool only_fills; /* an emptied cell is no edit */
} EditsRequest;

typedef struct {
    int64_t shown_rows, saved_rows;
} SheetSizes;

/*
 * Only the edited cells are read, by the rules for any sheet. All others are as they are stored.
 * `after` has the sheet's lines.
 */
bool edits_read(const EditsRequest *request, Edits *edits, SheetSizes *sizes, GError **error);

/* Takes back the removal of rows, and returns how many there were. */
size_t edits_keep_rows(Edits *edits);

/* What makes the rows of the save @earlier into those of @later. Both have the same columns. */
Edits edits_between(const Edits *earlier, const Edits *later);

/* Words for the edits of @earlier that @between, from edits_between(), does not leave. Or NULL. */
char *edits_describe_undone(const Edits *earlier, const Edits *between);

size_t edits_count_removed(const Edits *edits);
Block *edits_rows_added(const Edits *edits);

/* As store/select/diff.h gives it. */
Source *edits_open_changes(const Edits *edits);
