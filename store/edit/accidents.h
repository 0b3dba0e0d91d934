/* The likely accidents of a saved workbook. They are confirmed as those of any file are. */
#pragma once

#include "store/change/change.h"
#include "store/edit/last_save.h"

/* All that it points to is lent. */
typedef struct {
    const Change *change;
    const Settings *settings;
    const Succession *succession;
    SheetSizes sizes;
    bool is_untraced; /* an earlier save of its copy would have left no trace by now */
} Save;

/*
 * Call it before the edits are merged into @draft. One refusal tells of all that it finds, since
 * moving a file back confirms only what its last refusal said.
 */
bool save_check_accidents(const Save *save, Draft *draft, Spill *spill, GError **error);
