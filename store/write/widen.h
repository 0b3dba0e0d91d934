/* Rows appended to a file may repeat its earlier keys, and must then be judged with those rows. */
#pragma once

#include "store/write/intake.h"

/*
 * @appended has the rows that were added to the input of @whole. Returns all the rows of that input
 * which have one of their keys, as `duplicates` leaves them.
 */
Intake *intake_widen(const Intake *appended, const IntakeRequest *whole, Spill *spill,
                     GError **error);
