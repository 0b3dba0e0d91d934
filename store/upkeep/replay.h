/*
 * A dataset's segments as they stood in one version after another, from its states in the order in
 * which they were written. Moving on to a version costs only what that version changed.
 */
#pragma once

#include "store/db/state.h"
#include "store/upkeep/probe.h"

typedef struct Replay Replay;

/* Is lent a probe for each state that has come, or whose columns are now read otherwise. */
typedef void (*ProbeVisitor)(Probe lent, void *data);

/* Within a transaction that outlasts it. */
Replay *replay_open(Store *store, int64_t dataset, ProbeVisitor visit, void *data);

/* For versions that are not stored: starts after the sound @version, or from nothing if NULL. */
Replay *replay_resume(Store *store, const Version *version, const GPtrArray *segments,
                      ProbeVisitor visit, void *data);

void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/*
 * Moves on to @version, which is later than the last. Fails unless its segments add up to its
 * record and keep out of each other's way, and is then of no further use.
 */
bool replay_advance(Replay *replay, const Version *version, GError **error);

/* The same after replay_resume(), with the @states that @version wrote. */
bool replay_apply(Replay *replay, const Version *version, const GPtrArray *states, GError **error);
