/* Tells whether anyone has written to a database, for a reader that cannot share SQLite's locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Differs after any commit or checkpoint. Never 0. */
uint64_t database_stat_hash(const char *path);

/* Whether the file @path with @ending, such as "-wal", exists. */
bool database_has_file(const char *path, const char *ending);
