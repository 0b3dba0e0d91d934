/* Lets a request that only reads end early, when its caller is killed or gets Ctrl-C. */
#pragma once

#include <fuse_lowlevel.h>

#include "store/base/error.h"

/*
 * Until interrupt_unwatch(), the thread's work fails as ERROR_CANCELLED once the caller should not
 * be kept waiting. @request must not be answered meanwhile.
 */
void interrupt_watch(fuse_req_t request);

/* Fails if the work was cancelled. */
bool interrupt_unwatch(GError **error);
