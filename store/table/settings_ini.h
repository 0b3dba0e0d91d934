/* Settings as the text of dataset.ini. */
#pragma once

#include "store/table/settings.h"

Settings *settings_parse(const char *text, size_t length, GError **error);

/* For what settings_print() gave, whose zone may have left the tz database since. */
Settings *settings_parse_stored(const char *text, GError **error);

/* As dataset.ini: with @explained, every key under a comment; otherwise only those that are set. */
char *settings_print(const Settings *settings, bool explained);
