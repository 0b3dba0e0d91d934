/* Reads the files in a zip or a tar, and so the parts of a workbook. */
#pragma once

#include "store/input/container/unpack.h"

#define LIBARCHIVE_FILE "libarchive.so.13"

/* Takes each part of a member in turn. */
typedef bool (*BytesFunc)(void *data, const char *bytes, size_t size, GError **error);

/*
 * May steal @plain, a scratch file. That is NULL for a document, such as a README, which is not
 * read.
 */
typedef bool (*MemberFunc)(void *data, const char *path, Payload *plain, GError **error);

/* Passes on each file of a zip or a tar in its order, but not the hidden ones that desktops add. */
bool unpack_each_file(const Archive *archive, MemberFunc take, void *data, GError **error);

/* For a zip or a tar that holds one file, whose name it returns. */
char *unpack_only_file(const Archive *archive, Payload *plain, GError **error);

/* Passes on the member at @path of a zip. ERROR_NOT_FOUND if there is none. */
bool unpack_member(const Archive *archive, const char *path, BytesFunc take, void *data,
                   GError **error);
