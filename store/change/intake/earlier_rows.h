/* Rows appended to a file may repeat its earlier keys, and must then be judged with those rows. */
#pragma once

#include "store/change/intake/intake.h"

/*
 * @appended has the rows that were added to the input of @whole. Returns all the rows of that input
 * which have one of their keys, as `duplicates` leaves them.
 */
Intake *intake_add_earlier_rows(const Intake *appended, const IntakeRequest *whole, Spill *spill,
                                GError **error);

/* Whether the rows above the appended ones can change what those do. */
static inline bool intake_minds_earlier_rows(Mode mode, const Settings *settings)
{
    return mode != MODE_DELETE && mode != MODE_NEW && settings->duplicates != DUPLICATES_LAST;
}
