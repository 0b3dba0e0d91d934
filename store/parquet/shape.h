/* The layout of nested records, such as a Delta checkpoint's. In memory a record is JSON. */
#pragma once

#include <stdbool.h>

typedef enum {
    SHAPE_TEXT,
    SHAPE_INT32,
    SHAPE_INT64,
    SHAPE_BOOLEAN,
    SHAPE_LIST, /* of texts */
    SHAPE_MAP,  /* from texts to texts or nulls */
    SHAPE_STRUCT,
} ShapeKind;

/* One member. A list of them ends with one that has no name. */
typedef struct Shape {
    const char *name;
    ShapeKind kind;
    bool required;
    const struct Shape *members; /* of a struct */
} Shape;
