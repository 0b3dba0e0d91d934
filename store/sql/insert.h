/* Gathers rows as the parameters of one INSERT, so that no value is ever part of its SQL. */
#pragma once

#include <glib.h>

#include "store/value/cell.h"

/* Starts zeroed. */
typedef struct {
    char *target; /* the quoted `table (column, ...)` */
    size_t columns;
    GString *bytes;  /* the values, one after another */
    GArray *lengths; /* of size_t, one for each; 0 is a null */
} Insert;

void insert_init(Insert *insert, const char *target, size_t columns);
void insert_clear(Insert *insert);

void insert_add(Insert *insert, Text value);

/* Whether another row might be more than a server takes. Ask it after each row. */
bool insert_is_full(const Insert *insert);

/* The statement, with a ? for each value. */
char *insert_print(const Insert *insert);

/* Forgets the values, once they are sent. */
void insert_empty(Insert *insert);
