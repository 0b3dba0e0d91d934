/* Reads a file as people save it: finds its container and layout, and then its rows. */
#pragma once

#include "store/input/split/growth.h"
#include "store/table/source.h"

/* What a file's name says of it. */
typedef enum {
    INPUT_SCRATCH,     /* a dot file, or no known extension */
    INPUT_TEXT,        /* delimited text, so any whole lines from its start are a file too */
    INPUT_LINES,       /* JSON Lines, which has no header */
    INPUT_PACKED,      /* a workbook, Parquet or an archive: readable only when it is complete */
    INPUT_UNSUPPORTED, /* known, but not read: .xls, .ods */
} InputKind;

InputKind input_kind(const char *name);

typedef struct {
    const char *name; /* for messages, and its extension; an unknown one is read as text */
    int fd;           /* lent; only read with pread() */
    int64_t size;
    /*
     * The first this many bytes were committed before, and more was appended. They still give the
     * header and the layout, but their rows are left out. Not for a workbook.
     */
    int64_t committed_size;
    Growth *growth; /* NULL unless the file's name is followed from one delivery to the next */
    /*
     * Only the start has arrived, and only the columns are wanted. Whatever more bytes could still
     * change then fails as ERROR_NO_ROWS, so that any other failure is certain.
     */
    bool partial;
} InputFile;

/* Whether the format ends in a way that tells a whole file from the start of one. */
bool input_announces_end(const char *name);

/* For such a format: whether the file has that end. */
bool input_is_whole(const InputFile *file);

/* Fails unless a file whose name ends in a point and @extension, as in csv.gz, is read. */
bool input_check_format(const char *extension, GError **error);

/* A SourceOpener whose data is an InputFile. An empty or header-only file is ERROR_NO_ROWS. */
Source *input_open(void *file, const ReadContext *context, GError **error);

typedef struct {
    bool (*visit)(const InputFile *file, void *data, GError **error);
    void *data;
    GPtrArray *skipped; /* gets the name of each document that an archive holds */
} FileVisitor;

/* Visits each file that the archive @file holds, as "ARCHIVE/PATH", or else @file itself. */
bool input_visit(const InputFile *file, const char *scratch_directory, const FileVisitor *visitor,
                 GError **error);
