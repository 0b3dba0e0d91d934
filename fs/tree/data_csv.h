/* A version's data.csv. */
#pragma once

#include "fs/tree/content.h"
#include "store/db/store.h"

/* Decodes nothing until it is read, and then only the windows that are asked for. */
Content *data_csv_open(Store *store, int64_t dataset, int64_t number, GError **error);
