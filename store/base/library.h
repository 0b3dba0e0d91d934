/*
 * Loads a library when it is first needed. Linked in the usual way, those for archives, workbooks
 * and SQL servers bring dozens more, and every command takes several times as long to start.
 * scripts/build-deb names them too, as it cannot find them in the program.
 *
 * Its user lists the functions that it calls in a macro, EACH(DO), and keeps them in a struct:
 *
 *     static struct { EACH(LIBRARY_POINTER) } api;
 *     LIBRARY_LOAD("libname.so.1", EACH, api, error)
 */
#pragma once

#include "store/base/error.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared */
#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,
#define LIBRARY_LOAD(file, EACH, api, error) \
    library_load(file, (const char *const[]){EACH(LIBRARY_NAME) NULL}, &(api), error)

/*
 * Fills @pointers, which starts zeroed and has a function pointer for each of @names. Any thread
 * may call it, again and again. The library stays loaded.
 */
bool library_load(const char *file, const char *const *names, void *pointers, GError **error);
