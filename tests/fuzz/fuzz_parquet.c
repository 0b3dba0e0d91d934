/* A Parquet file. tests/support/parquet_files.py makes the seeds. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_import("x.parquet", bytes, size, NULL);
    return 0;
}
