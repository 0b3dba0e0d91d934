/* What every kind of remote promises. With an argument, it tries that empty remote instead. */
#include <arpa/inet.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>
#undef fail /* store/base/error.h has its own */

#include "store/base/cancel.h"
#include "store/base/file.h"
#include "store/remote/aws_settings.h"
#include "store/remote/remote.h"

enum {
    RACERS = 8,
    RACES = 5
};

static char *scratch;
static Remote *remote;

static bool put(const char *key, const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return remote_put(remote, key, bytes, error);
}

static bool create(const char *key, const char *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return remote_create(remote, key, bytes, error);
}

static void assert_holds(GBytes *taken, const char *text)
{
    g_autoptr(GBytes) bytes = taken;
    g_autoptr(GBytes) expected = g_bytes_new(text, strlen(text));
    assert_non_null(bytes);
    assert_true(g_bytes_equal(bytes, expected));
}

static void assert_failed(bool done, GError **error, ErrorCode code)
{
    assert_false(done);
    assert_int_equal(error_code(*error), code);
    g_clear_error(error);
}

static void assert_lists(const char *folder, const char *after, const char *expected)
{
    g_auto(GStrv) names = remote_list(remote, folder, after, NULL);
    assert_non_null(names);
    g_autofree char *joined = g_strjoinv("|", names);
    assert_string_equal(joined, expected);
}

static void objects_are_read_whole_or_in_part(G_GNUC_UNUSED void **state)
{
    const char *key = "read/a b=é&%41+";
    GError *error = NULL;
    assert_failed(remote_get(remote, key, 10, &error), &error, ERROR_NOT_FOUND);
    assert_true(put(key, "", NULL));
    assert_holds(remote_get(remote, key, 0, NULL), "");
    assert_true(put(key, "0123456789", NULL));
    assert_holds(remote_get(remote, key, 10, NULL), "0123456789");
    assert_holds(remote_get_range(remote, key, 7, 3, NULL), "789");
    assert_failed(remote_get(remote, key, 3, &error), &error, ERROR_DAMAGED);
    assert_failed(remote_get_range(remote, key, 7, 4, &error), &error, ERROR_DAMAGED);
    assert_failed(remote_get_range(remote, key, 10, 1, &error), &error, ERROR_DAMAGED);
    assert_failed(remote_get_range(remote, key, INT64_MAX, 1, &error), &error, ERROR_DAMAGED);
    assert_true(remote_remove(remote, key, NULL) && remote_remove(remote, key, NULL));
    assert_failed(remote_get_range(remote, key, 0, 1, &error), &error, ERROR_NOT_FOUND);
}

static void names_are_listed_in_order(G_GNUC_UNUSED void **state)
{
    assert_lists("list <&>", NULL, "");
    assert_true(put("list <&>/b", "1", NULL) && put("list <&>/a/x", "1", NULL) &&
                put("list <&>/a/y", "1", NULL) && put("list <&>/a-é", "1", NULL) &&
                put("list <&>2/c", "1", NULL));
    assert_lists("list <&>", NULL, "a-é|a/|b");
    assert_lists("list <&>", "a/", "b");
    assert_lists("", "list <&>/", "list <&>2/");
}

static void *race(void *number)
{
    g_autofree char *text = g_strdup_printf("%d", GPOINTER_TO_INT(number));
    int wins = 0;
    for (int i = 0; i < RACES; i++) {
        g_autofree char *key = g_strdup_printf("race/%d", i);
        g_autoptr(GError) error = NULL;
        wins += create(key, text, &error) ? 1 : error_is(error, ERROR_EXISTS) ? 0 : RACES + 1;
    }
    return GINT_TO_POINTER(wins);
}

static void one_of_those_who_create_wins(G_GNUC_UNUSED void **state)
{
    GThread *threads[RACERS];
    int wins = 0;
    for (int i = 0; i < RACERS; i++)
        threads[i] = g_thread_new("racer", race, GINT_TO_POINTER(i));
    for (int i = 0; i < RACERS; i++)
        wins += GPOINTER_TO_INT(g_thread_join(threads[i]));
    assert_int_equal(wins, RACES);
    assert_lists("race", NULL, "0|1|2|3|4");

    GError *error = NULL;
    assert_true(create("once", "ours", NULL) && create("once", "ours", NULL));
    assert_failed(create("once", "our", &error), &error, ERROR_EXISTS);
    assert_holds(remote_get(remote, "once", 10, NULL), "ours");
}

static void no_key_leads_outside(G_GNUC_UNUSED void **state)
{
    static const char *const KEYS[] = {"", "..", "../out", "a/../../out", "/out", "a//b", "a/."};
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        assert_failed(put(KEYS[i], "x", &error), &error, ERROR_REFUSED);
        assert_failed(remote_get(remote, KEYS[i], 1, &error), &error, ERROR_REFUSED);
        assert_failed(remote_remove(remote, KEYS[i], &error), &error, ERROR_REFUSED);
    }
}

static void links_and_pipes_are_not_followed(G_GNUC_UNUSED void **state)
{
    if (remote_is_url(remote_location(remote)))
        return;
    assert_true(put("other", "x", NULL) && chdir(remote_location(remote)) == 0);
    assert_true(g_file_set_contents("../outside", "kept", -1, NULL));
    assert_false(symlink("..", "folder") || symlink("../outside", "file") || mkfifo("pipe", 0600));

    GError *error = NULL;
    assert_failed(put("folder/outside", "x", &error), &error, ERROR_REFUSED);
    assert_failed(remote_remove(remote, "folder/outside", &error), &error, ERROR_REFUSED);
    assert_failed(remote_list(remote, "folder", NULL, &error), &error, ERROR_REFUSED);
    assert_failed(remote_get(remote, "file", 10, &error), &error, ERROR_REFUSED);
    assert_failed(create("file", "x", &error), &error, ERROR_REFUSED);
    assert_failed(remote_get(remote, "pipe", 10, &error), &error, ERROR_DAMAGED);
    assert_true(put("file", "x", NULL));

    g_autofree char *content = NULL;
    assert_true(g_file_get_contents("../outside", &content, NULL, NULL));
    assert_string_equal(content, "kept");
}

static void assert_bucket_url(const char *region, const char *bucket, const char *expected)
{
    g_autofree char *url = aws_bucket_url(&(AwsSettings){.region = (char *)region}, bucket);
    assert_string_equal(url, expected);
}

static void buckets_of_aws_have_its_addresses(G_GNUC_UNUSED void **state)
{
    assert_bucket_url("eu-west-1", "lake", "https://lake.s3.eu-west-1.amazonaws.com");
    assert_bucket_url("eu-west-1", "my.lake", "https://s3.eu-west-1.amazonaws.com/my.lake");
    assert_bucket_url("cn-north-1", "lake", "https://lake.s3.cn-north-1.amazonaws.com.cn");
}

static bool has_caller(void *listener)
{
    return poll(&(struct pollfd){*(int *)listener, POLLIN, 0}, 1, 0) > 0;
}

static void a_request_that_gets_no_reply_can_be_cancelled(G_GNUC_UNUSED void **state)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_false(bind(listener, (struct sockaddr *)&address, size) || listen(listener, 1) ||
                 getsockname(listener, (struct sockaddr *)&address, &size));
    g_autofree char *endpoint = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
    assert_false(clearenv() || setenv("AWS_ENDPOINT_URL", endpoint, true) ||
                 setenv("AWS_CONFIG_FILE", "/dev/null", true) ||
                 setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", true) ||
                 setenv("AWS_ACCESS_KEY_ID", "id", true) ||
                 setenv("AWS_SECRET_ACCESS_KEY", "secret", true));

    g_autoptr(Remote) silent = remote_open("s3://lake", NULL);
    g_autoptr(Cancel) token = cancel_new();
    GError *error = NULL;
    cancel_adopt(token);
    cancel_poll_with(has_caller, &listener);
    assert_failed(remote_get(silent, "key", 1, &error), &error, ERROR_CANCELLED);
    cancel_poll_with(NULL, NULL);
    cancel_adopt(NULL);
    close(listener);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_listed_in_order),
        cmocka_unit_test(objects_are_read_whole_or_in_part),
        cmocka_unit_test(one_of_those_who_create_wins),
        cmocka_unit_test(no_key_leads_outside),
        cmocka_unit_test(links_and_pipes_are_not_followed),
        cmocka_unit_test(buckets_of_aws_have_its_addresses),
        cmocka_unit_test(a_request_that_gets_no_reply_can_be_cancelled),
    };
    scratch = g_dir_make_tmp("seriesfs-XXXXXX", NULL);
    g_autofree char *directory = g_build_filename(scratch, "new", "remote", NULL);
    remote = remote_open(count > 1 ? arguments[1] : directory, NULL);
    int failed = remote ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    g_clear_pointer(&remote, remote_free);
    directory_remove(scratch);
    g_free(scratch);
    return failed;
}
