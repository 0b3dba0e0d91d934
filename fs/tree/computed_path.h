/* What a path below a version asks for. Shared by the files that implement computed.h. */
#pragma once

#include "fs/tree/computed.h"
#include "store/output/format.h"
#include "store/select/select.h"

typedef enum {
    COMPUTED_FOLDER,
    COMPUTED_ROWS,
    COMPUTED_COLUMNS,
    COMPUTED_GAPS,
    COMPUTED_CHANGES,
    COMPUTED_HISTORY,
} ComputedKind;

struct Computed {
    Store *store;
    int64_t dataset, number;
    ComputedKind kind;
    const OutputFormat *format; /* NULL for a folder */
    Selection selection;
    GArray *versions; /* those that changes.csv or history.csv steps through, as int64_t */
    Period expect;    /* for gaps.csv: the dataset's setting */
    char *identity;
    char *selectors; /* as they were written */
    char *title;     /* of a picture; otherwise NULL */
};

/* Sets the kind and the format. False if no file has that name. */
bool computed_take_name(Computed *computed, const char *name);
GStrv computed_file_names(void);

/* Turns a refusal into "not found": a path that asks for the impossible does not exist. */
void refusal_to_not_found(GError **error);

/* About how many cells making the file decodes or gives. 0 if the version cannot be read. */
int64_t computed_cells(const Computed *computed);

/* Makes the file: a small CSV file in memory, and any other in a scratch file. */
Content *computed_make(const Computed *computed, GError **error);
