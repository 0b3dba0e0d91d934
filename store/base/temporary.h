/* A private folder in $TMPDIR. One that a killed process left is removed when the next is made. */
#pragma once

#include "store/base/error.h"

typedef struct {
    char *path;
    int lock; /* held on the folder while it is in use */
} TemporaryFolder;

TemporaryFolder *temporary_folder_new(GError **error);

/* Removes it, with all that is in it. */
void temporary_folder_free(TemporaryFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TemporaryFolder, temporary_folder_free)
