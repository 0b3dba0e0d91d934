/* The two XML replies of S3 that are read. */
#pragma once

#include "store/base/error.h"

/*
 * An error's code, such as NoSuchKey, or "". The rest is dropped, as it may repeat the request with
 * its key id and token.
 */
char *s3_xml_error_code(const GString *body);

/* Adds the keys and common prefixes of one page to @keys. False if it is not a listing. */
bool s3_xml_read_listing(const GString *body, GPtrArray *keys, bool *is_truncated);
