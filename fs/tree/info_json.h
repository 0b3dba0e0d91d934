/* A version's info.json. */
#pragma once

#include "store/db/version.h"

char *info_json_print(Store *store, const Version *version, GError **error);
