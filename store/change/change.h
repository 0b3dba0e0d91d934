/* Changes a dataset by what an input says. */
#pragma once

#include "store/change/commit.h"
#include "store/change/intake/mode.h"
#include "store/change/pull_mark.h"
#include "store/db/dataset.h"
#include "store/db/log.h"
#include "store/input/input.h"
#include "store/select/select.h"

/* All that it points to must outlive what is prepared from it. */
typedef struct Change {
    int64_t dataset;      /* 0 to create one when publishing */
    const char *new_name; /* its name; if that exists by then, it is the one changed */
    Mode mode;
    const char *interval;   /* for replace and delete; may be NULL */
    const Selection *scope; /* NULL, or the series and columns that it speaks for */
    char *const *overrides; /* NULL, or "key=value" up to a NULL; [dataset] keys are stored */
    bool has_if_version;
    int64_t if_version; /* refuse unless this is the newest; 0 means that there is none */
    bool force;         /* confirms every likely accident */
    const char
        *confirmed; /* NULL, or an earlier refusal: confirms the accidents that it tells of */

    /*
     * Its rows come from files, or else from an opener. To delete a period or a series takes
     * neither.
     */
    const char *input_name;
    const InputFile *files;
    size_t file_count;
    SourceOpener open;
    void *open_data;
    void *whole_data; /* if its one file gives only appended rows: that InputFile whole */
    /* Optional: may refuse each file, also in an archive, before it is read. */
    bool (*screen)(Store *store, const struct Change *change, const InputFile *file,
                   GError **error);

    const PullMark *mark; /* NULL unless it is a pull; may be filled in as its rows are read */
} Change;

/* Refuses a change that was meant for another newest version than @head. */
bool change_check_version(const Change *change, int64_t head, GError **error);

/* Opens the input but reads no row, and fails on what is already certain from its columns. */
bool change_check_columns(Store *store, const Change *change, GError **error);

/* Reads all of the input, and drafts the next version. Fails as ERROR_NO_ROWS if it has none. */
Prepared *change_prepare(Store *store, const Change *change, GError **error);

/* Reads all of the input, but drafts nothing. The result is only for change_rows(). */
Prepared *change_read(Store *store, const Change *change, GError **error);

/* Its rows, in order and as they would be stored, with the notes. @prepared must outlive them. */
Source *change_rows(const Prepared *prepared);
