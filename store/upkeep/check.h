/* Verifies a whole store as it stands at one moment, while others read and write it. */
#pragma once

#include "store/db/store.h"

typedef struct {
    char *dataset;    /* NULL if it concerns the store as a whole */
    GArray *versions; /* those that it touches, as int64_t, rising; may be empty */
    char *cause;
} Damage;

typedef struct {
    int64_t datasets, versions;
    GPtrArray *damage; /* of Damage; empty if the store is sound */
} CheckReport;

void check_report_free(CheckReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CheckReport, check_report_free)

/* Changes nothing. Whatever cannot be read is reported as damage, with its cause. */
CheckReport *store_check(Store *store);
