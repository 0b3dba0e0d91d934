/*
 * Reads selectors, such as where/station/A/columns/temp,rh/, into a Selection: for paths that read,
 * for folders that take files, and for options.
 *
 * Each @schema is that of the rows, or NULL if there may be none yet. Names are then kept as they
 * are written, and a range or a list of values is refused. What does not fit fails as refused or as
 * not found.
 */
#pragma once

#include "store/select/select.h"

/* Up to a NULL, in the order of Selector. */
extern const char *const SELECTOR_NAMES[];

/*
 * Reads selectors from the names of a path, and moves @names past them, to the first name that
 * starts none. Sets @finished to false if the path ends within one, as where/station/ does.
 */
bool selection_read_path(Selection *selection, const Schema *schema, const char *const **names,
                         bool *finished, GError **error);

/* Refuses selectors that make no sense together, once all are read. */
bool selection_check(const Selection *selection, GError **error);

/* Adds a selector that takes one name, with @text as it stands in a path. */
bool selection_add(Selection *selection, const Schema *schema, Selector selector, const char *text,
                   GError **error);

/* Adds a `where` of one value. @name and @value are UTF-8, with no escapes. */
bool selection_add_where(Selection *selection, const Schema *schema, const char *name,
                         const char *value, GError **error);

/*
 * Its columns, and its conditions, which have one value each, as a path in NFC:
 * "where/station/A/columns/temp,rh", or "".
 */
char *selection_print_scope(const Selection *selection);
