/* What an input means: the folder that it is saved into, or --mode. */
#pragma once

#include "store/base/error.h"

typedef enum {
    MODE_UPDATE,
    MODE_MERGE,
    MODE_INSERT,
    MODE_NEW,
    MODE_REPLACE,
    MODE_DELETE,
} Mode;

const char *mode_name(Mode mode);
bool mode_parse(const char *name, Mode *mode, GError **error);
