/* Reads a small YAML file of mappings and single values, keeping the line of each. */
#pragma once

#include "store/base/error.h"

/* A key and its value. A list, or an empty file, has neither `text` nor `entries`. */
typedef struct {
    char *key; /* NULL at the root */
    int64_t line;
    char *text;         /* of a single value */
    GPtrArray *entries; /* of a mapping: YamlEntry, in order, with no key twice */
} YamlEntry;

/* A refusal names the file and the line. */
YamlEntry *yaml_tree_load(const char *path, GError **error);
void yaml_entry_free(YamlEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlEntry, yaml_entry_free)

/* NULL if @mapping has no such key. */
const YamlEntry *yaml_entry_find(const YamlEntry *mapping, const char *key);
