/* A zip with other bytes in one member, made without packing the rest again. */
#pragma once

#include "fs/tree/content.h"

/*
 * Takes @zip, which has neither a comment nor Zip64 records. All that follows the member @name is
 * held in memory. @text is not compressed, so texts of one length give contents of one size.
 */
Content *zip_replace_member(Content *zip, const char *name, const char *text, GError **error);
