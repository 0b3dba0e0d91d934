/* Reads Thrift's compact protocol, a struct at a time. Fields that nobody asks for are skipped. */
#pragma once

#include "store/base/wire.h"
#include "store/parquet/format.h"
#include "store/value/cell.h"

enum {
    THRIFT_IDS = 16 /* fields with higher ids are dropped */
};

/* All zero if it is absent. */
typedef struct {
    ThriftType type;
    int64_t number; /* an integer, a boolean, or the length of a list */
    Text bytes;     /* of a text, a struct or a list's elements; lent */
} ThriftValue;

typedef struct {
    ThriftValue at[THRIFT_IDS];
} ThriftStruct;

/* False, and @wire has failed, if it is damaged or cut. */
bool thrift_read_struct(Wire *wire, ThriftStruct *fields);

/* Where a list's elements are read from. */
static inline Wire thrift_elements(ThriftValue list)
{
    return wire_of(list.bytes.bytes, list.bytes.length);
}

/* The fields of a struct within another. All are absent if @value is not one. */
ThriftStruct thrift_open(ThriftValue value);

/* The id of the member that a union is set to, or 0 if it is absent or unknown. */
int thrift_find_member(const ThriftStruct *choice);
