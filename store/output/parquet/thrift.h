/* Writes Thrift's compact protocol, in which Parquet's page headers and footer are written. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "store/parquet/format.h"

enum {
    THRIFT_ELEMENT = 0, /* in place of a field's id: an element of a list, or the outer struct */
    THRIFT_DEPTH = 8,
};

/* Starts zeroed but for `out`. Within a struct, ids rise in steps of at most 15. */
typedef struct {
    GString *out;
    size_t depth;
    int last_ids[THRIFT_DEPTH];
} Thrift;

void thrift_bool(Thrift *thrift, int id, bool value);
void thrift_i32(Thrift *thrift, int id, int32_t value);
void thrift_i64(Thrift *thrift, int id, int64_t value);
void thrift_binary(Thrift *thrift, int id, const void *bytes, size_t size);
void thrift_text(Thrift *thrift, int id, const char *text);

/* Its @count elements follow. */
void thrift_list(Thrift *thrift, int id, ThriftType type, size_t count);

/* A struct's fields go between these two. */
void thrift_begin(Thrift *thrift, int id);
void thrift_end(Thrift *thrift);

/* A union that is set to its member @choice, a struct with no fields. */
void thrift_choice(Thrift *thrift, int id, int choice);
