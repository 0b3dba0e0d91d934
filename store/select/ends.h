/* Finds where the rows lie that head/ or tail/ keeps, so that no others need to be decoded. */
#pragma once

#include "store/select/select.h"

/*
 * The segments of @snapshot that have one of the first or last rows, or periods, of a series. Sets
 * @times to hold those rows. @keys is a selection with head/ or tail/, and with no other columns.
 */
Snapshot *snapshot_of_ends(const Snapshot *snapshot, const Selection *keys, Interval *times,
                           GError **error);
