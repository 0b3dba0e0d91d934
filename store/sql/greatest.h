/* Finds the greatest of a column's values as they arrive, to ask from it the next time. */
#pragma once

#include "store/base/error.h"
#include "store/sql/server_column.h"
#include "store/value/cell.h"

typedef struct {
    size_t column;
    ServerType holds;
    long double rank;
    GString *text; /* NULL until a value has come */
} Greatest;

/* Refuses a column whose order only the server knows, or that is not among @columns. */
bool greatest_init(Greatest *greatest, const GArray *columns, const char *name, GError **error);
void greatest_clear(Greatest *greatest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Greatest, greatest_clear)

/* Passes over what is neither a finite number nor a time in ISO 8601. */
void greatest_offer(Greatest *greatest, Text value);

/* As a literal that every server takes in a session in UTC, or NULL if no value has come. */
char *greatest_to_literal(const Greatest *greatest);
