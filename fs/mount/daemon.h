/* Mounting a store and serving it, and ending that from outside. */
#pragma once

#include "store/base/error.h"

typedef struct {
    const char *store, *point;
    char *const *options; /* NULL, or comma-separated lists of FUSE options up to a NULL */
    bool foreground;
} MountRequest;

/*
 * Returns when the mount has ended. Unless it is in the foreground, the calling process exits once
 * the mount is ready and a child goes on, so no thread may have been started.
 */
bool daemon_run(const MountRequest *request, GError **error);

/* @path is a mount point, or its store. Returns when every drop that was accepted is committed. */
bool daemon_unmount(const char *path, GError **error);
