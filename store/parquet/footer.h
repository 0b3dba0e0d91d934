/*
 * The footer of any Parquet file. Row groups are parsed one at a time, as they are wanted. Messages
 * lack the file's name: "it is encrypted".
 */
#pragma once

#include "store/base/error.h"
#include "store/parquet/thrift_reader.h"

/* A column that has values of its own. A nested column has several. */
typedef struct {
    char *path;        /* its name, after those of the groups around it, with points between */
    size_t top_length; /* of the first of those */
    bool nested;       /* it is in a group, or is repeated */
    Text element;      /* its entry in the schema */
    StoredType stored;
    size_t width; /* of a plain value; 0 for booleans, and if it varies */
    unsigned max_definition, max_repetition;
    unsigned entry_definition; /* from which on its innermost list or map has an entry */
} Leaf;

/* Starts zeroed. */
typedef struct {
    char *bytes;
    size_t size;
    int64_t offset; /* where the row groups end and the footer starts */
    ThriftStruct file;
    size_t leaf_count;
    Leaf *leaves;
} Footer;

/* Where the pages of one leaf in one row group are. */
typedef struct {
    Codec codec;
    int64_t offset;
    int64_t values; /* nulls too */
} ColumnChunk;

bool footer_read(Footer *footer, int fd, int64_t size, GError **error);
void footer_clear(Footer *footer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Footer, footer_clear)

/* Whether a file that is being written has just got its end, whatever else is wrong with it. */
bool footer_is_present(int fd, int64_t size);

/* What the writer noted under @key. Its bytes are NULL if there is nothing. */
Text footer_find_note(const Footer *footer, const char *key);

/* Reads on in @groups, which starts as the elements of FILE_GROUPS. Fills a chunk for each leaf. */
bool footer_next_group(const Footer *footer, Wire *groups, ColumnChunk *chunks, int64_t *rows,
                       GError **error);
