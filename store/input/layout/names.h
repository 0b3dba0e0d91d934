/* Pairs the names in a header with the dataset's, and tells repeated ones apart. */
#pragma once

#include "store/table/name_index.h"

/* Returns @name in NFC, or with _2, _3 and so on if @taken has it, and adds it there. */
char *name_make_unique(GHashTable *taken, const char *name);

/* The field that has exactly this name, else the first that matches it. -1 if there is none. */
int names_find(char *const *names, const char *name);

/* The same for the dataset's column @name, and failing that, for its aliases. */
int names_find_column(char *const *names, const Settings *settings, const char *name);
