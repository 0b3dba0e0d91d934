/* A packed input, the bound on what it unpacks to, and the undoing of gzip and zstd. */
#pragma once

#include "store/input/container/payload.h"

typedef struct {
    const char *name; /* for messages */
    const Payload *payload;
    const char *scratch_directory;
    int64_t outer_size; /* of the file that was dropped, which bounds all that it unpacks to */
} Archive;

/* Always false. @cause may be NULL. */
bool archive_refuse_damaged(const Archive *archive, const char *cause, GError **error);

/* Refuses @archive if @size bytes are more than it may unpack to. */
bool archive_check_expansion(const Archive *archive, int64_t size, GError **error);

/* Each of these fills @plain, a scratch file, and verifies the checksums. */
bool unpack_gzip(const Archive *archive, Payload *plain, GError **error);
bool unpack_zstd(const Archive *archive, Payload *plain, GError **error);
