/* What a path below a version asks for. Shared by the files that implement computed.h. */
#pragma once

#include "fs/tree/computed.h"
#include "store/select/select.h"

typedef enum {
    COMPUTED_FOLDER,
    COMPUTED_CSV,
    COMPUTED_PARQUET,
    COMPUTED_XLSX,
    COMPUTED_COLUMNS,
    COMPUTED_CHART,
    COMPUTED_CHANGES,
    COMPUTED_HISTORY,
} ComputedKind;

struct Computed {
    Store *store;
    int64_t dataset, number;
    ComputedKind kind;
    Selection selection;
    GArray *versions; /* those that changes.csv or history.csv steps through, as int64_t */
    char *identity;
};

/* Turns a refusal into "not found": a path that asks for the impossible does not exist. */
void refusal_to_not_found(GError **error);

/* About how many cells making the file decodes. 0 if the version cannot be read. */
int64_t computed_cells(const Computed *computed);

/* Makes the file: a small CSV file in memory, and any other in a scratch file. */
Content *computed_make(const Computed *computed, GError **error);
