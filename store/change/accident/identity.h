/* The words by which files name their source: in a column's name, or above the header. */
#pragma once

#include "store/base/error.h"

/* Such as store_id, SerialNo, STN or station: its values say where rows come from. */
bool name_is_identifier(const char *name);

/* Such as status or qc_flag: its values change when rows are corrected. */
bool name_is_remark(const char *name);

/*
 * What @titles say of their source, as an object such as {"station": "Kiel", "serial": "4711"}.
 * Dates and all other text are left out. NULL if they say nothing.
 */
json_t *identity_of_titles(const char *titles);

/* A label that both have, with different values, or NULL. */
const char *identity_difference(json_t *a, json_t *b);
