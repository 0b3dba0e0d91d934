/* Mount points: getting one ready, and unmounting. */
#pragma once

#include "store/base/error.h"

/* Whether @path is a mount whose daemon has died. */
bool point_is_stale(const char *path);

/* Clears a stale mount, makes the folder if need be, and returns its real path. */
char *point_prepare(const char *path, const char *store_directory, GError **error);

/* With @lazily, it goes even if it is in use. */
bool point_unmount(const char *path, bool lazily, GError **error);
