/*
 * What a change speaks for: the series that `where` names, and the columns that `columns` does. The
 * `filename` setting gives every row of a file a value too, but does not narrow what is replaced.
 */
#pragma once

#include "store/base/problems.h"
#include "store/select/select.h"

/* The first of @conditions that is on @column, or NULL. */
const Condition *condition_on(const GArray *conditions, const char *column);

/* Refuses a @scope, which may be NULL, that cannot hold for the dataset. @known may be NULL. */
bool scope_check(const Selection *scope, const Schema *known, const Settings *settings,
                 GError **error);

/* Refuses one that names a column which @schema, the next version's, does not have. */
bool scope_check_columns(const Selection *scope, const Schema *schema, GError **error);

/* Whether it leaves out any series or column. */
static inline bool scope_narrows(const Selection *scope)
{
    return scope && (scope->conditions->len || scope->columns);
}

/* By column of @schema, whether @scope speaks for it. NULL if it speaks for all. */
bool *scope_columns(const Selection *scope, const Schema *schema);

/*
 * A Condition for each column that has one value in all of the input @name: first those of `where`,
 * then those in its name. Values are in NFC, and columns are named as in @known.
 */
GArray *scope_constants(const Selection *scope, const Schema *known, const Settings *settings,
                        const char *name);

/*
 * @block has the columns of @schema, and @sources says which of them the input has. Fills those of
 * @constants that it lacks. In the others, each row with another value is a problem.
 */
void constants_apply(const GArray *constants, const Selection *scope, const Schema *schema,
                     const int *sources, Block *block, Problems *problems);

/* Why a dataset whose rows are @known cannot tell series apart by @column, and what to do. */
char *scope_advise_key(const Schema *known, const char *column);

/* Whether @value is the constant's, by the type of its column in @schema. */
bool constant_is(const Condition *constant, const Schema *schema, const char *value);

/* Refuses values that their columns cannot take, and makes timestamp columns fine enough. */
void constants_check(const GArray *constants, Schema *schema, Problems *problems);
