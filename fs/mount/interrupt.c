/*
 * The kernel sends one interrupt, for the first signal of any kind, and then keeps the caller until
 * the request is answered. It does not say which signal came, and sends nothing for a later
 * SIGKILL. Programs do not expect EINTR from stat(), so a mere SIGALRM must not end the request.
 * Hence, from the interrupt on, this looks at the caller's pending signals.
 */
#include "fs/mount/interrupt.h"

#include "fs/mount/process.h"
#include "store/base/cancel.h"

static bool is_interrupted(void *request)
{
    return fuse_req_interrupted(request) && process_is_told_to_stop(fuse_req_ctx(request)->pid);
}

void interrupt_watch(fuse_req_t request)
{
    cancel_adopt(cancel_new());
    cancel_poll_with(is_interrupted, request);
}

bool interrupt_unwatch(GError **error)
{
    cancel_poll_with(NULL, NULL);
    bool is_wanted = cancel_check(error);
    cancel_unref(cancel_adopt(NULL));
    return is_wanted;
}
