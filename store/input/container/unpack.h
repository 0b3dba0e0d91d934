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

/*
 * Adds @more to @rows, unless that is too many values for a file of @saved_bytes. Nulls and runs of
 * equal values take no room, so a few bytes could keep a reader busy for days.
 */
bool packed_rows_add(int64_t *rows, int64_t more, size_t columns, int64_t saved_bytes,
                     GError **error);

/* Each of these fills @plain, a scratch file, and verifies the checksums. */
bool unpack_gzip(const Archive *archive, Payload *plain, GError **error);
bool unpack_zstd(const Archive *archive, Payload *plain, GError **error);
