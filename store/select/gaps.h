/* The stretches in which a series lacks rows: the rows of gaps.csv. */
#pragma once

#include "store/select/select.h"

/*
 * A row for each gap, by series and then by time: the keys, the times of the rows on either side,
 * how many are missing, and the step. That is the longer of @expect and the period of every/, or
 * without either the series' commonest step.
 *
 * @selection has `columns`, perhaps none. A row that has no value in any of them counts as missing.
 */
Source *gaps_open(const Snapshot *snapshot, const Selection *selection, Period expect,
                  GError **error);
