/* The cache makes each value once, for as long as anybody waits for it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "store/base/cache.h"
#include "store/base/cancel.h"

#undef fail /* cmocka has its own */
#include <cmocka.h>

static void wait_in_vain(CacheEntry *entry)
{
    g_autoptr(Cancel) token = cancel_new();
    g_autoptr(GError) error = NULL;
    cancel_request(token);
    cancel_adopt(token);
    assert_null(cache_await(entry, &error));
    cancel_adopt(NULL);
    assert_true(error_is(error, ERROR_CANCELLED));
}

/* Whether the value had to be made. */
static bool use(Cache *cache, const char *key, int64_t bytes)
{
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(cache, key, &is_new);
    if (is_new)
        cache_fill(entry, g_strdup(key), bytes, NULL);
    assert_string_equal(cache_await(entry, NULL), key);
    return is_new;
}

static void work_goes_on_until_its_last_waiter_leaves(G_GNUC_UNUSED void **state)
{
    Cache *cache = cache_new(4, 100, g_free);
    bool is_new;
    CacheEntry *first = cache_claim(cache, "a", &is_new),
               *second = cache_claim(cache, "a", &is_new);
    assert_false(is_new);
    wait_in_vain(first);
    assert_false(cache_abandon(first, 0));
    wait_in_vain(second);
    assert_false(cache_abandon(first, INT64_MAX));
    assert_true(cache_abandon(first, 0));

    assert_true(use(cache, "a", 1));
    cache_fill(first, g_strdup("late"), 1, NULL);
    assert_false(use(cache, "a", 1));
    assert_int_equal(cache_bytes(cache), 1);
    cache_entry_unref(first);
    cache_entry_unref(second);
    cache_free(cache);
}

static void the_least_recently_used_go_first(G_GNUC_UNUSED void **state)
{
    Cache *cache = cache_new(2, 100, g_free);
    assert_true(use(cache, "a", 1) && use(cache, "b", 1) && !use(cache, "a", 1));
    assert_true(use(cache, "c", 1) && !use(cache, "a", 1) && use(cache, "b", 1));
    assert_true(use(cache, "large", 200) && !use(cache, "large", 200));
    assert_int_equal(cache_bytes(cache), 200);
    cache_forget(cache, "la");
    assert_int_equal(cache_bytes(cache), 0);
    cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_goes_on_until_its_last_waiter_leaves),
        cmocka_unit_test(the_least_recently_used_go_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
