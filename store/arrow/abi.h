/*
 * Arrow's C data and stream interfaces, by which libraries in one process lend each other columns.
 * The layout, the names and the guards are fixed by Arrow's specification.
 *
 * Whoever holds one of these calls its `release` once, which sets that to NULL. It may be moved by
 * copying the struct and clearing the `release` that is left behind.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

/* The first two return 0 or an errno. The stream ends with an array that has no `release`. */
struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArray ArrowArray;
typedef struct ArrowArrayStream ArrowArrayStream;

enum {
    ARROW_VIEW_INLINE_BYTES = 12
};

/* A longer text is in a buffer of data. A shorter one starts at `prefix`. */
typedef struct {
    uint32_t length, prefix, buffer, offset;
} ArrowView;

static inline void arrow_schema_clear(ArrowSchema *schema)
{
    if (schema->release)
        schema->release(schema);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrowSchema, arrow_schema_clear)

static inline void arrow_array_clear(ArrowArray *array)
{
    if (array->release)
        array->release(array);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrowArray, arrow_array_clear)

static inline void arrow_stream_clear(ArrowArrayStream *stream)
{
    if (stream->release)
        stream->release(stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrowArrayStream, arrow_stream_clear)
