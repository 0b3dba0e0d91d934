/*
 * Takes the kernel's requests, in the leader/followers pattern. Only the leader reads the device.
 * It handles each request itself, and steps down when that calls about_to_block(). So a release
 * has raised the barrier before any later request is read, and quick requests wake no other thread.
 */
#pragma once

#include <fuse_lowlevel.h>
#include <stdbool.h>

typedef struct Loop Loop;

/* When the kernel ends the session, the calling thread is sent SIGTERM. */
Loop *loop_start(struct fuse_session *session);

/* Returns when every request that was taken has been handled. */
void loop_stop(Loop *loop);
