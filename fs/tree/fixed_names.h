/* The names that the tree itself gives, which looking up and listing share. */
#pragma once

#include "fs/tree/node.h"

typedef struct {
    NodeKind folder;
    const char *name;
    NodeKind kind;
    Mode mode; /* of a drop folder */
} FixedName;

/* Ends with a NULL name. */
extern const FixedName FIXED_NAMES[];

extern const char README_TEXT[];

bool fixed_name_is_in(const FixedName *fixed, const Node *folder);

/* The files of the newest version that reports/ links to. */
GStrv report_names(Store *store, int64_t dataset, GError **error);
