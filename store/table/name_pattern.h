/*
 * The `filename` setting: a pattern such as {station}_*.dat, which finds values in a file's name.
 */
#pragma once

#include "store/base/error.h"

typedef struct {
    GStrv columns; /* the names in braces, in their order */
    GRegex *regex;
} NamePattern;

NamePattern *name_pattern_new(const char *text, GError **error);
void name_pattern_free(NamePattern *pattern);

/*
 * A value for each column, or NULL if the end of @path does not match. Letter case is ignored, and
 * so is a final .gz or .zst. Each value is as short as can be.
 */
GStrv name_pattern_match(const NamePattern *pattern, const char *path);
