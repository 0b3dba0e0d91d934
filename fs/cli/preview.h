/* The --preview option of import and pull. */
#pragma once

#include "fs/job/preview.h"

#define PREVIEW_OPTION                                                                    \
    {                                                                                     \
        "preview", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK,                  \
            (void *)preview_take_option,                                                  \
            "Print the first N rows (10) as they would be stored, and store nothing", "N" \
    }

gboolean preview_take_option(const char *option, const char *value, void *data, GError **error);

/* 0 unless the option was given. */
int64_t preview_rows(void);

/*
 * Takes @preview, and is false if that is NULL. The rows go to standard output, the rest to error.
 */
bool preview_report(Preview *preview, GError **error);
