/* Any bytes as a text file, from layout detection to a draft: they are read, or refused. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *name = "x.csv";
    if (size && bytes[0] == '{')
        name = "x.jsonl";
    else if (size && (bytes[0] == '[' || bytes[0] == ' '))
        name = "x.json";
    else if (size >= 2 && memcmp(bytes, "da", 2) == 0)
        name = "x.nrt";
    fuzz_import(name, bytes, size, NULL);
    return 0;
}
