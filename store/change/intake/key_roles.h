/* What a column's name and first cells say of it as a key. */
#pragma once

#include "store/table/block.h"
#include "store/table/schema.h"

/* The likelier key comes later. */
typedef enum {
    ROLE_NEVER,    /* a zone, an end time, a status, an event's id or a measurement */
    ROLE_POSSIBLE, /* only the user can tell: a second time, or whole numbers with any name */
    ROLE_LABEL,    /* any other text */
    ROLE_ID,       /* named like an id: country, store_nbr */
    ROLE_SERIES,   /* named like the id of a series and nothing else: ticker, sensor_id */
} KeyRole;

/* The most that key_role() can give. */
KeyRole key_role_by_name(const Column *column);

/* @cells are some of the column's, and there are @rows of them. */
KeyRole key_role(const Column *column, const Vector *cells, size_t rows);
