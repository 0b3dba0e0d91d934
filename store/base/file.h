/* Whole reads and writes on descriptors; scratch files; syncing and removing by path. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "store/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* A file with no name in @directory, gone once it is closed. Returns -1 on failure. */
int file_open_scratch(const char *directory, GError **error);

/* Fails if the file ends early. */
bool file_read_at(int fd, void *bytes, size_t size, off_t offset, GError **error);
bool file_write_at(int fd, const void *bytes, size_t size, off_t offset, GError **error);

/* Writes at the current position, so it suits pipes too. */
bool file_write(int fd, const void *bytes, size_t size, GError **error);

/* Writes the first @size bytes of @from at the current position of @to, which may be a pipe. */
bool file_copy(int from, int64_t size, int to, GError **error);

/* Whether two files have the same bytes. False if either cannot be read. */
bool files_equal(int a, int b);

/* Removes as much of a directory and all below it as it can. */
void directory_remove(const char *path);

/* Makes a file's content, or a directory's entries, durable. */
bool file_sync_path(const char *path, GError **error);

/* Whether anybody holds a write lock of fcntl() on the file. */
bool file_is_locked(const char *path);
