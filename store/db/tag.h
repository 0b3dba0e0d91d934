/* Names for versions. A name of digits alone, or "latest", would be ambiguous and is refused. */
#pragma once

#include "store/db/store.h"

typedef struct {
    char *name;
    int64_t version;
} Tag;

/* Every Tag of the dataset, by name. */
GPtrArray *tag_list(Store *store, int64_t dataset, GError **error);

/* Returns the version's number, or 0 on failure. */
int64_t tag_find(Store *store, int64_t dataset, const char *name, GError **error);

/* Each of these three leaves a line in the log, in the name of @user. */
bool tag_create(Store *store, int64_t dataset, const char *name, int64_t version, const char *user,
                GError **error);
bool tag_remove(Store *store, int64_t dataset, const char *name, const char *user, GError **error);

/* Replaces any tag called @to, as `ln -sfn` needs. */
bool tag_rename(Store *store, int64_t dataset, const char *from, const char *to, const char *user,
                GError **error);

/* For a tag from another store, whose log has the line. A @version of 0 removes it. */
bool tag_adopt(Store *store, int64_t dataset, const char *name, int64_t version, GError **error);
