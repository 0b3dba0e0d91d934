/*
 * The formats that rows can be written in. Computed files, reports/ and exports all go by this
 * list.
 */
#pragma once

#include "store/input/input.h"

/* What a writer is given. */
typedef struct {
    RowsOpener open;
    void *data;
    const char *scratch_directory;
    const char *imprint; /* NULL, or what a workbook is to say of them: see store/edit/imprint.h */
    const char *title;   /* for a picture */
} OutputRows;

typedef struct {
    const char *extension; /* without its dot */
    bool holds_tables;     /* false for a picture */
    bool needs_own_file;   /* its writer seeks, so it takes only an empty regular file */
    int64_t listed_cells;  /* a listing offers it for no more cells than this; 0 for any number */
    /* Refuses a table that it cannot hold. NULL if it has no limit. */
    bool (*check_size)(const Schema *schema, int64_t rows, GError **error);
    bool (*write)(const OutputRows *rows, int fd, GError **error);
    /* Writes the rows of @old, and then @rows. NULL if it cannot. */
    bool (*append)(const InputFile *old, const OutputRows *rows, int fd, GError **error);
} OutputFormat;

/* Ends with one that has no extension. */
extern const OutputFormat OUTPUT_FORMATS[];

/* By the extension of @name, in any letter case. NULL if there is none. */
const OutputFormat *output_format_find(const char *name);

/* Counts the rows, if the format has a limit. That is far quicker than writing them in vain. */
bool output_format_holds(const OutputFormat *format, const OutputRows *rows, GError **error);
