/* A packed input, the bound on what it unpacks to, and the undoing of gzip and zstd. */
#pragma once

#include "store/input/payload.h"

typedef struct {
    const char *name; /* for messages */
    const Payload *payload;
    const char *scratch_directory;
    int64_t outer_size; /* of the file that was dropped, which bounds all that it unpacks to */
} Packed;

/* Always false. @cause may be NULL. */
bool packed_refuse_damaged(const Packed *packed, const char *cause, GError **error);

/* Refuses @packed if @size bytes are more than it may unpack to. */
bool packed_check_expansion(const Packed *packed, int64_t size, GError **error);

/* Each of these fills @plain, a scratch file, and verifies the checksums. */
bool unpack_gzip(const Packed *packed, Payload *plain, GError **error);
bool unpack_zstd(const Packed *packed, Payload *plain, GError **error);
