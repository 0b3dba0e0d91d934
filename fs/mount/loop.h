/*
 * Takes the kernel's requests. Only the thread on duty reads the device, and it handles what it has
 * read until that stalls (see stall.h) before the next request is read. So a release has raised
 * the barrier before any later request is seen, and another thread is woken only for a request
 * that comes during a stall.
 */
#pragma once

#include <fuse_lowlevel.h>
#include <stdbool.h>

typedef struct Loop Loop;

/* When the kernel ends the session, the calling thread is sent SIGTERM. */
Loop *loop_start(struct fuse_session *session);

/* Returns when every request that was taken has been handled. */
void loop_stop(Loop *loop);
