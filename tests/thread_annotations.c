/*
 * Linked into the build with ThreadSanitizer. GLib is not instrumented, so that cannot see that
 * whoever drops the last reference to a box or an array comes after all who dropped theirs before.
 */
#include "store/base/error.h"

void __tsan_acquire(void *address);
void __tsan_release(void *address);
void __real_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear);
void __real_g_ptr_array_unref(GPtrArray *array);
void __wrap_g_ptr_array_unref(GPtrArray *array);

static _Thread_local GDestroyNotify pending_clear;

static void box_clear(void *box)
{
    __tsan_acquire(box);
    pending_clear(box);
}

void __wrap_g_atomic_rc_box_release_full(void *box, GDestroyNotify clear)
{
    __tsan_release(box);
    pending_clear = clear;
    __real_g_atomic_rc_box_release_full(box, box_clear);
}

void __wrap_g_ptr_array_unref(GPtrArray *array)
{
    __tsan_release(array);
    __tsan_acquire(array);
    __real_g_ptr_array_unref(array);
}

/* Nor can it see the lock under which the first error of a process registers its domain. */
__attribute__((constructor)) static void errors_register(void)
{
    error_set(NULL, ERROR_SYSTEM, "the first");
}
