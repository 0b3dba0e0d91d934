/* Any dataset.ini is refused, or reads back the same once it is printed. */
#include "store/table/settings_ini.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(Settings) settings = settings_parse((const char *)bytes, size, NULL);
    for (int explained = 0; settings && explained < 2; explained++) {
        g_autofree char *text = settings_print(settings, explained);
        g_autoptr(Settings) again = settings_parse(text, strlen(text), NULL);
        g_assert(again && settings_equal(settings, again));
    }
    return 0;
}
