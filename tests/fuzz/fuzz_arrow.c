/* An Arrow file or stream. tests/support/arrow_files.py makes the seeds. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_import("x.arrow", bytes, size, NULL);
    return 0;
}
