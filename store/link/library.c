/* Finds the functions of a client library. */
#include "store/link/library.h"

#include <dlfcn.h>

bool library_load(const char *file, const char *const *names, void *pointers, GError **error)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; names[i]; i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function)
            return fail(error, ERROR_SYSTEM, "cannot load the client library: %s", dlerror());
        memcpy((char *)pointers + i * sizeof(function), &function, sizeof(function));
    }
    return true;
}
