/* Changes a dataset by what an input says. */
#pragma once

#include "store/change/commit.h"
#include "store/change/intake/mode.h"
#include "store/db/dataset.h"
#include "store/db/log.h"
#include "store/table/source.h"

/* All that it points to must outlive what is prepared from it. */
typedef struct {
    int64_t dataset;      /* 0 to create one when publishing */
    const char *new_name; /* its name; if that exists by then, it is the one changed */
    Mode mode;
    const char *interval;   /* for replace and delete; may be NULL */
    char *const *overrides; /* NULL, or "key=value" up to a NULL; [dataset] keys are stored */
    bool has_if_version;
    int64_t if_version; /* refuse unless this is the newest; 0 means that there is none */
    bool force;         /* confirms every likely accident */
    const char
        *confirmed; /* NULL, or an earlier refusal: confirms the accidents that it tells of */
    const char *input_name;
    SourceOpener open; /* NULL only to delete an interval */
    void *open_data;
    void *whole_data; /* if @open_data gives only rows that were appended: all the rows; or NULL */
} Change;

/* Opens the input but reads no row, and fails on what is already certain from its columns. */
bool change_check_columns(Store *store, const Change *change, GError **error);

/* Reads all of the input, and drafts the next version. Fails as ERROR_NO_ROWS if it has none. */
Prepared *change_prepare(Store *store, const Change *change, GError **error);
