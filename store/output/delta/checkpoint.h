/* A checkpoint: the actions that make up a table at one version, as a Parquet file. */
#pragma once

#include "store/base/error.h"

/* Each is an object of one member, as a line of a commit is. Messages lack the file's name. */
json_t *checkpoint_parse(GBytes *file, const char *scratch_directory, GError **error);
GBytes *checkpoint_print(json_t *actions, GError **error);
