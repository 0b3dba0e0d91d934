/* Each row as it was first published, or as it was known some time after its own: release/. */
#pragma once

#include "store/select/select.h"

/*
 * A stand-in for the version @number, whose rows come from that version and those before it. It is
 * right only for what @selection reads. Refuses if some of that rests on a pruned version, or on
 * one with other keys.
 */
Snapshot *release_open(Store *store, int64_t dataset, int64_t number, const Selection *selection,
                       GError **error);
