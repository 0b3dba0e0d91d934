/* Reads several files, and those in archives, each on its own terms, into one intake. */
#pragma once

#include "store/change/intake/intake.h"
#include "store/input/input.h"

/*
 * Reads each file as @request says, and as if those before it were stored already. Where files
 * share a key, they are combined in their order. Files without rows are passed over, unless all
 * are.
 */
Intake *delivery_read(const IntakeRequest *request, const InputFile *files, size_t count,
                      Spill *spill, GError **error);
