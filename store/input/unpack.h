/* Unpacks the one file in a .gz, .zst, .zip or .tar.gz, and reads the members of a workbook. */
#pragma once

#include "store/input/payload.h"

typedef struct {
    const char *name; /* for messages */
    const Payload *payload;
    const char *scratch_directory;
    int64_t outer_size; /* of the file that was dropped, which bounds all that it unpacks to */
} Packed;

/* Takes each part of a member in turn. */
typedef bool (*BytesFunc)(void *data, const char *bytes, size_t size, GError **error);

/* Each of these fills @plain, a scratch file, and verifies the checksums. */
bool unpack_gzip(const Packed *packed, Payload *plain, GError **error);
bool unpack_zstd(const Packed *packed, Payload *plain, GError **error);

/* For a zip or a tar that holds one file, whose name it returns. */
char *unpack_only_file(const Packed *packed, Payload *plain, GError **error);

/* Passes on the member at @path of a zip. ERROR_NOT_FOUND if there is none. */
bool unpack_member(const Packed *packed, const char *path, BytesFunc take, void *data,
                   GError **error);
