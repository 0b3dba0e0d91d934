/*
 * The checks. Each tells what it finds to inspection_report(), and fails only if it cannot read.
 * Each first looks at figures that are at hand, so that an ordinary change reads no row for it.
 */
#pragma once

#include "store/change/accident/inspection.h"

/*
 * Whether `new` left out rows, so that a second source would lose its own instead of the first's.
 */
static inline bool inspection_passes_over(const Inspection *inspection)
{
    return inspection->mode == MODE_NEW && inspection->stats->counts.unchanged;
}

/* A last line with no line end, and a sign that the file was cut there. */
bool check_cut_line(Inspection *inspection, GError **error);

/* A file that seems to be the beginning of the last one of its name, and would change rows. */
bool check_older_copy(Inspection *inspection, GError **error);

/* A replacement that repeats what is stored, and then stops. */
bool check_stops_early(Inspection *inspection, GError **error);

/* A replacement with at most half of the series that it replaces. */
bool check_missing_series(Inspection *inspection, GError **error);

/* A second source that would overwrite the first, as a column shows it, or as the titles do. */
bool check_second_id(Inspection *inspection, GError **error);
bool check_second_title(Inspection *inspection, GError **error);

/* Files of one change that overwrite each other, as those of two stations would. */
bool check_rival_files(Inspection *inspection, GError **error);

/* A new key that is a stored number in another spelling, such as 7 for 007. */
bool check_respelled_key(Inspection *inspection, GError **error);

/* A time decades after both today and the other times. */
bool check_far_time(Inspection *inspection, GError **error);

/* A column in another unit than the dataset has it in. */
bool check_other_unit(Inspection *inspection, GError **error);
