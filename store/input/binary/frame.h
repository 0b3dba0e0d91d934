/*
 * The named and typed columns of a Parquet file, an Arrow stream or a data frame, and the way from
 * their blocks into the rules that every input obeys.
 */
#pragma once

#include "store/input/binary/values.h"
#include "store/table/source.h"

enum {
    FRAME_RANGE = -1 /* in place of a field: the column counts, and is filled here */
};

typedef struct {
    char *name;
    int field; /* which of the producer's columns it is */
    ValueType type;
    bool is_category;
    int64_t start, step, count; /* of a range */
} FrameColumn;

/* Set by its producer. */
typedef struct {
    char *name;      /* for messages, in which a line is the number of a row */
    GArray *columns; /* of FrameColumn */
    int64_t rows;    /* 0 if they are not known ahead */
    GString *notes;  /* for the log, starting with the format */
    /*
     * Gives blocks with these columns, each filled by frame_column_reader(), but for the ranges.
     * It is called again only if the rules must start over.
     */
    RowsOpener open;
    void *data;
    GDestroyNotify free_data; /* may be NULL */
} Frame;

Frame *frame_new(const char *name);
void frame_free(Frame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frame, frame_free)

/* Its field is the next one. The result is valid until the columns change. */
FrameColumn *frame_add(Frame *frame, const char *name, ValueType type);

static inline FrameColumn *frame_column(const Frame *frame, size_t index)
{
    return &g_array_index(frame->columns, FrameColumn, index);
}

static inline ValuesReader frame_column_reader(const FrameColumn *column)
{
    return value_type_has_times(&column->type) ? values_read_ticks : values_read;
}

/* Takes @frame, also if it fails. */
Source *frame_open(Frame *frame, const ReadContext *context, GError **error);
