/* Streams one XML part of a workbook through two callbacks. Names come without their prefix. */
#pragma once

#include "store/input/container/unpack.h"

typedef struct {
    bool (*open)(void *data, const char *element, const char **attributes, GError **error);
    /* May be NULL. @text is what came since the last tag. */
    bool (*close)(void *data, const char *element, const GString *text, GError **error);
} XmlHandlers;

/* ERROR_NOT_FOUND if @archive has no such part. */
bool xml_read(const Archive *archive, const char *path, const XmlHandlers *handlers, void *data,
              GError **error);

/* "" if there is none. */
const char *xml_attribute(const char **attributes, const char *name);

/* Appends @text, undoing the _x000D_ escapes of a workbook's strings. */
void xml_append_unescaped(GString *out, const GString *text);
