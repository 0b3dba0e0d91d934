/* Fits an input's columns to a dataset's, by the rules of its mode. */
#pragma once

#include "store/change/intake/mode.h"
#include "store/change/intake/scope.h"
#include "store/table/source.h"

/* @known is the dataset's schema, or NULL before its first version. */
typedef struct {
    const Schema *known;
    const Settings *settings;
    Mode mode;
    bool everything; /* the input becomes the whole dataset */
    const char *input_name;
    const Selection *scope; /* may be NULL */
    bool keys_are_set;      /* by the user, and not found in the input */
} Plan;

/* See scope_constants(). */
GArray *plan_constants(const Plan *plan);

/*
 * The settings by which to read the input, or NULL for the plan's own. Constant columns are
 * listed by their types, so that NA stays Namibia. A reference table's header need not name them.
 */
Settings *plan_reading_settings(const Plan *plan);

/*
 * The columns of @input that matter, after any constant ones that it lacks, with ids and keys.
 * Refuses columns that do not fit. Unless @is_learnt, no row has been read, so the types of keys
 * may yet change.
 */
Schema *plan_batch_schema(const Plan *plan, const Schema *input, bool is_learnt, GError **error);

/* The next version's schema, from that @batch_schema and the schema that the @input had at its end.
 */
Schema *plan_schema(const Plan *plan, const Schema *batch_schema, const Schema *input);

/* Whether a reader would see other columns. */
bool columns_differ(const Schema *a, const Schema *b);

/* The same, whatever their types and units. */
bool column_names_differ(const Schema *a, const Schema *b);
