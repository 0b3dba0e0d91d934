/* A Delta checkpoint. What is read and can be written must read the same again. */
#include "store/output/delta/checkpoint.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) file = g_bytes_new_static(bytes, size);
    g_autoptr(json_t) actions = checkpoint_parse(file, g_get_tmp_dir(), NULL);
    g_autoptr(GBytes) printed = actions ? checkpoint_print(actions, NULL) : NULL;
    if (!printed)
        return 0;
    g_autoptr(json_t) again = checkpoint_parse(printed, g_get_tmp_dir(), NULL);
    g_autoptr(GBytes) reprinted = again ? checkpoint_print(again, NULL) : NULL;
    g_assert(reprinted && g_bytes_equal(printed, reprinted));
    return 0;
}
