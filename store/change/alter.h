/* Drops and renames columns, and changes single settings, all as one change. */
#pragma once

#include "store/change/commit.h"

/* Each is NULL, or a list up to a NULL, and must outlive what is prepared. They apply in order. */
typedef struct {
    char *const *drops;
    char *const *renames;   /* "OLD=NEW"; all at once, so that names can be swapped */
    char *const *overrides; /* "key=value" */
} Alteration;

Prepared *alter_prepare(Store *store, int64_t dataset, const Alteration *alteration,
                        GError **error);
