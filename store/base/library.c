#include "store/base/library.h"

#include <dlfcn.h>
#include <pthread.h>

static bool functions_find(const char *file, const char *const *names, void **functions,
                           GError **error)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; names[i]; i++) {
        functions[i] = library ? dlsym(library, names[i]) : NULL;
        if (!functions[i])
            return fail(error, ERROR_SYSTEM, "cannot load a library: %s", dlerror());
    }
    return true;
}

bool library_load(const char *file, const char *const *names, void *pointers, GError **error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t size = g_strv_length((GStrv)names) * sizeof(void *);
    g_autofree void **functions = g_malloc(size);

    pthread_mutex_lock(&lock);
    memcpy(functions, pointers, size);
    bool loaded = functions[0];
    if (!loaded && (loaded = functions_find(file, names, functions, error)))
        memcpy(pointers, functions, size);
    pthread_mutex_unlock(&lock);
    return loaded;
}
