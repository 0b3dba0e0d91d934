/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#pragma once

#include "store/change/change.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A store in $TMPDIR that lasts as long as the process. */
Store *fuzz_store(void);

/* Drafts a dataset's first version from a file with these bytes, and commits it if it is named. */
void fuzz_import(const char *file_name, const void *bytes, size_t size, const char *dataset);
