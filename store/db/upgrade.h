/*
 * Brings a store of format 1 up to date. Format 2 only adds tables and columns, and a row whose new
 * columns are NULL is valid. So a store that cannot be upgraded is read through views that add
 * them.
 */
#pragma once

#include "store/db/dataset.h"
#include "store/db/identity.h"

/* Adds to the tables of format 1 what format 2 has, and raises the format. New stores run it too.
 */
extern const char FORMAT_2_TABLES[];

/* Shows format 1 as format 2 to one connection, which then only reads. */
extern const char FORMAT_2_VIEWS[];

/* The one that the upgrade gives to a @dataset of format 1. */
Uuid uuid_of_dataset(const Dataset *dataset);

/*
 * One transaction, on the store's only connection: see pool_exclude_others(). It is refused before
 * it begins if the disk lacks room, and changes no record that is damaged.
 */
bool store_upgrade(Store *store, GError **error);
