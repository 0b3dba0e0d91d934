/* The two listed files of a version. */
#pragma once

#include "fs/tree/content.h"
#include "store/db/version.h"

/* Decodes nothing until it is read, and then only the segments that are asked for. */
Content *data_csv_open(Store *store, int64_t dataset, int64_t number, GError **error);

char *info_json_print(Store *store, const Version *version, GError **error);
