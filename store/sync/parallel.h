/* Runs calls that mostly wait for a remote side by side, however few cores there are. */
#pragma once

#include "store/base/error.h"

enum {
    PARALLEL_CALLS = 8
};

typedef bool (*CallFunc)(size_t index, void *data, GError **error);

/* Calls @call for each index below @count. After a failure, no more calls begin. */
bool parallel_each(size_t count, CallFunc call, void *data, GError **error);

/*
 * Hold this from looking for a dataset's chunks until they have travelled. Datasets travel side by
 * side, but a clone alone, so that the chunks which it shares travel once.
 */
typedef struct TravelLock TravelLock;
TravelLock *travel_lock_take(bool is_clone);
void travel_lock_release(TravelLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TravelLock, travel_lock_release)
