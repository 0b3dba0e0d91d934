/* Shows the first rows of a change as they would be stored, and how they were read. */
#pragma once

#include "fs/job/change.h"

typedef struct {
    json_t *json;
    GString *csv;
    char *choices; /* the time, zone, keys and types, and the log's notes, in lines */
    char *refusal; /* NULL, or why the rows are only shown as they came */
} Preview;

void preview_free(Preview *preview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preview, preview_free)

/* Reads all of the input for the dataset @name, and stores nothing. @store may be NULL. */
Preview *preview_change(Store *store, const char *name, Change change, size_t rows, GError **error);

/* The first @rows of @source, which may be an input that starts over. */
Preview *preview_source(Source *source, size_t rows, GError **error);
