/* A remote under s3://BUCKET/PREFIX. Each object is one PUT, so it has at most 5 GB. */
#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>

#include "store/base/cancel.h"
#include "store/remote/http.h"
#include "store/remote/kind.h"
#include "store/remote/s3_xml.h"

enum {
    FIRST_PAUSE_MICROS = 100 * 1000,
    PAUSE_MICROS_MAX = 10 * G_USEC_PER_SEC,
    WAKE_MICROS = 20 * 1000,
    LISTING_BYTES_MAX = 16 << 20,
    HASHED_BYTES = 64 << 10,
};

enum {
    STATUS_OK = 200,
    STATUS_PARTIAL = 206,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TIMEOUT = 408,
    STATUS_CONFLICT = 409,
    STATUS_TAKEN = 412,
    STATUS_PAST_END = 416,
    STATUS_TOO_MANY = 429,
    STATUS_FAULT = 500,
    STATUS_NOT_IMPLEMENTED = 501,
    STATUS_FULL = 507,
};

typedef struct {
    Remote base;
    AwsSettings settings;
    HttpClient *client;
    char *bucket_url;
    char *prefix; /* empty, or with a final slash */
    GMutex probe_lock;
    bool is_probed;
} S3;

typedef struct {
    const char *verb; /* for messages */
    const char *method;
    const char *key;
    const char *query;  /* if given, the request is about the bucket */
    const char *header; /* may be NULL */
    const RemoteContent *content;
    size_t limit;
} S3Call;

/* The server checks the content against this, and the signature covers it. */
static char *hash_header(const RemoteContent *content, GError **error)
{
    struct sha256_ctx hasher;
    sha256_init(&hasher);
    g_autofree uint8_t *piece = content ? g_malloc(HASHED_BYTES) : NULL;
    for (int64_t at = 0; content && at < content->size; at += HASHED_BYTES) {
        size_t size = (size_t)MIN(content->size - at, HASHED_BYTES);
        if (!cancel_check(error) || !content_read(content, piece, size, at, error))
            return NULL;
        sha256_update(&hasher, size, piece);
    }
    uint8_t hash[SHA256_DIGEST_SIZE];
    char digits[BASE16_ENCODE_LENGTH(sizeof hash) + 1] = {0};
    sha256_digest(&hasher, sizeof hash, hash);
    base16_encode_update(digits, sizeof hash, hash);
    return g_strconcat("x-amz-content-sha256: ", digits, NULL);
}

static GStrv call_headers(const S3 *s3, const S3Call *call, GError **error)
{
    g_autofree char *hash = hash_header(call->content, error);
    if (!hash)
        return NULL;
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    g_strv_builder_add(headers, hash);
    if (call->header)
        g_strv_builder_add(headers, call->header);
    if (call->content)
        g_strv_builder_add(headers, "Content-Type: application/octet-stream");
    if (s3->settings.token) {
        g_autofree char *token = g_strconcat("x-amz-security-token: ", s3->settings.token, NULL);
        g_strv_builder_add(headers, token);
    }
    return g_strv_builder_end(headers);
}

static char *call_url(const S3 *s3, const S3Call *call)
{
    GString *url = g_string_new(s3->bucket_url);
    g_string_append_c(url, '/');
    if (call->query) {
        g_string_append_printf(url, "?%s", call->query);
    } else {
        g_string_append_uri_escaped(url, s3->prefix, "/", false);
        g_string_append_uri_escaped(url, call->key, "/", false);
    }
    return g_string_free(url, false);
}

static bool reply_has_code(const HttpReply *reply, const char *code)
{
    g_autofree char *found = s3_xml_error_code(reply->body);
    return reply->status / 100 != 2 && g_str_equal(found, code);
}

/* AWS answers creates that race with a conflict, which settles nothing. */
static bool reply_may_pass(const HttpReply *reply)
{
    long status = reply->status;
    return reply->may_pass || status == STATUS_TIMEOUT || status == STATUS_CONFLICT ||
           status == STATUS_TOO_MANY || reply_has_code(reply, "RequestTimeout") ||
           (status >= STATUS_FAULT && status != STATUS_NOT_IMPLEMENTED && status != STATUS_FULL);
}

/* At random within the second half, so that clients that failed together come back apart. */
static bool pause_for(int micros, GError **error)
{
    int64_t end = g_get_monotonic_time() + g_random_int_range(micros / 2, micros);
    while (g_get_monotonic_time() < end) {
        if (!cancel_check(error))
            return false;
        g_usleep(WAKE_MICROS);
    }
    return true;
}

/* True if a reply came, whatever its status. */
static bool call_make(S3 *s3, const S3Call *call, HttpReply *reply, GError **error)
{
    g_auto(GStrv) headers = call_headers(s3, call, error);
    if (!headers)
        return false;
    g_autofree char *url = call_url(s3, call);
    HttpRequest request = {call->method, url, headers, call->content,
                           call->limit ?: LISTING_BYTES_MAX};
    int micros = FIRST_PAUSE_MICROS;
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        http_send(s3->client, &request, reply, &cause);
        if (attempt == s3->settings.attempts || !reply_may_pass(reply)) {
            if (!error_is(cause, ERROR_CANCELLED))
                g_prefix_error(&cause, "cannot %s %s/%s: ", call->verb, s3->base.location,
                               call->key);
            return error_pass(error, &cause);
        }
        if (!pause_for(micros, error))
            return false;
        micros = MIN(2 * micros, PAUSE_MICROS_MAX);
    }
}

static char *reply_advice(const S3 *s3, const HttpReply *reply)
{
    if (reply->region && !g_str_equal(reply->region, s3->settings.region) &&
        g_regex_match_simple("^[a-z0-9-]{1,40}\\z", reply->region, G_REGEX_RAW, 0))
        return g_strconcat("; set AWS_REGION=", reply->region, NULL);
    if (reply->status / 100 == 3)
        return g_strdup("; redirects are not followed, so check the region and the endpoint");
    if (reply_has_code(reply, "NoSuchBucket"))
        return g_strdup("; create the bucket first");
    if (reply_has_code(reply, "RequestTimeTooSkewed"))
        return g_strdup("; this machine's clock is wrong");
    if (reply->status == STATUS_FORBIDDEN)
        return g_strdup("; check the keys, and that they may also list the bucket");
    return g_strdup("");
}

/* Only a missing key is ERROR_NOT_FOUND, or a mistyped bucket would pass for an empty remote. */
static bool reply_fail(const S3 *s3, const S3Call *call, const HttpReply *reply, GError **error)
{
    if (reply_has_code(reply, "NoSuchKey"))
        return fail(error, ERROR_NOT_FOUND, "%s/%s does not exist", s3->base.location, call->key);
    if (reply->status == STATUS_TAKEN)
        return fail(error, ERROR_EXISTS, "%s/%s exists already", s3->base.location, call->key);
    bool denied = reply->status == STATUS_UNAUTHORIZED || reply->status == STATUS_FORBIDDEN;
    g_autofree char *code = s3_xml_error_code(reply->body);
    g_autofree char *advice = reply_advice(s3, reply);
    return fail(error,
                denied                         ? ERROR_DENIED
                : reply->status == STATUS_FULL ? ERROR_FULL
                                               : ERROR_SYSTEM,
                "cannot %s %s/%s: the server answered %ld%s%s%s", call->verb, s3->base.location,
                call->key, reply->status, *code ? " " : "", code, advice);
}

static bool reply_starts_at(const HttpReply *reply, int64_t offset)
{
    g_autofree char *start = g_strdup_printf("bytes %" PRId64 "-", offset);
    return reply->range ? g_str_has_prefix(reply->range, start) : offset == 0;
}

static GBytes *s3_get(Remote *remote, const char *key, int64_t offset, size_t size, bool whole,
                      GError **error)
{
    S3 *s3 = (S3 *)remote;
    g_autofree char *range = whole ? NULL
                                   : g_strdup_printf("Range: bytes=%" PRId64 "-%" PRId64, offset,
                                                     offset + (int64_t)size - 1);
    S3Call call = {"read", "GET", key, .header = range, .limit = size};
    g_auto(HttpReply) reply = {0};
    if (!call_make(s3, &call, &reply, error))
        return NULL;
    if (reply.status == STATUS_PAST_END && !whole)
        return g_bytes_new(NULL, 0);
    if (reply.status != STATUS_OK && (reply.status != STATUS_PARTIAL || whole))
        reply_fail(s3, &call, &reply, error);
    else if (!reply_starts_at(&reply, offset))
        error_set(error, ERROR_SYSTEM, "cannot read %s/%s: the server sent another part of it",
                  remote->location, key);
    else
        return g_string_free_to_bytes(g_steal_pointer(&reply.body));
    return NULL;
}

static bool s3_remove(Remote *remote, const char *key, GError **error)
{
    S3 *s3 = (S3 *)remote;
    S3Call call = {"remove", "DELETE", .key = key};
    g_auto(HttpReply) reply = {0};
    return call_make(s3, &call, &reply, error) &&
           (reply.status / 100 == 2 || reply_has_code(&reply, "NoSuchKey") ||
            reply_fail(s3, &call, &reply, error));
}

static S3Call put_call(const char *key, const RemoteContent *content, bool replace)
{
    return (S3Call){"write", "PUT", key, .header = replace ? NULL : "If-None-Match: *",
                    .content = content};
}

/* The probe stays, so that later one request is enough. */
static bool probe_run(S3 *s3, GError **error)
{
    static const char TEXT[] = "seriesfs checks on this object that creating it again fails.\n";
    const RemoteContent content = {TEXT, -1, sizeof TEXT - 1};
    S3Call call = put_call(REMOTE_PROBE, &content, false);
    g_auto(HttpReply) reply = {0};
    if (!call_make(s3, &call, &reply, error) ||
        (reply.status == STATUS_OK && !call_make(s3, &call, &reply, error)))
        return false;
    if (reply.status != STATUS_OK && reply.status != STATUS_NOT_IMPLEMENTED)
        return reply.status == STATUS_TAKEN || reply_fail(s3, &call, &reply, error);
    s3_remove(&s3->base, REMOTE_PROBE, NULL);
    return fail(error, ERROR_REFUSED,
                "%s: the server does not obey If-None-Match, so one writer could overwrite "
                "another's work; use a server that has conditional writes",
                s3->base.location);
}

static bool probe_once(S3 *s3, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s3->probe_lock);
    s3->is_probed = s3->is_probed || (cancel_check(error) && probe_run(s3, error));
    return s3->is_probed;
}

static bool s3_put(Remote *remote, const char *key, const RemoteContent *content, bool replace,
                   GError **error)
{
    S3 *s3 = (S3 *)remote;
    S3Call call = put_call(key, content, replace);
    g_auto(HttpReply) reply = {0};
    g_autoptr(GError) cause = NULL;
    if (!probe_once(s3, error))
        return false;
    if (call_make(s3, &call, &reply, &cause) && reply.status != STATUS_OK)
        reply_fail(s3, &call, &reply, &cause);

    /* Every attempt may have lost only its reply. */
    bool unsettled = !replace && error_is(cause, ERROR_SYSTEM) && reply_may_pass(&reply);
    g_autoptr(GBytes) found = unsettled ? s3_get(remote, key, 0, 1, true, NULL) : NULL;
    if (found)
        return fail(error, ERROR_EXISTS, "%s/%s exists already", remote->location, key);
    return error_pass(error, &cause);
}

/* Pages by start-after: some releases of libcurl sign the + in a continuation token wrongly. */
static char *listing_query(const char *start, const char *after)
{
    GString *query = g_string_new("delimiter=%2F&list-type=2&prefix=");
    g_string_append_uri_escaped(query, start, NULL, false);
    if (*after) {
        g_string_append(query, "&start-after=");
        g_string_append_uri_escaped(query, start, NULL, false);
        g_string_append_uri_escaped(query, after, NULL, false);
    }
    return g_string_free(query, false);
}

/* Adds the names that are past @after, and moves that on to the greatest; to NULL at the end. */
static bool page_list(S3 *s3, const char *folder, const char **after, GPtrArray *names,
                      GError **error)
{
    g_autofree char *start = g_strconcat(s3->prefix, folder, *folder ? "/" : "", NULL);
    g_autofree char *query = listing_query(start, *after);
    S3Call call = {"list", "GET", folder, .query = query};
    g_auto(HttpReply) reply = {0};
    if (!call_make(s3, &call, &reply, error) ||
        (reply.status != STATUS_OK && !reply_fail(s3, &call, &reply, error)))
        return false;

    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    const char *greatest = *after;
    bool is_truncated = false, is_sound = s3_xml_read_listing(reply.body, keys, &is_truncated);
    for (guint i = 0; is_sound && i < keys->len; i++) {
        const char *key = keys->pdata[i];
        is_sound = g_str_has_prefix(key, start) && strlen(key) <= REMOTE_KEY_BYTES_MAX;
        if (!is_sound || strcmp(key + strlen(start), *after) <= 0)
            continue;
        char *name = g_strdup(key + strlen(start));
        g_ptr_array_add(names, name);
        greatest = strcmp(name, greatest) > 0 ? name : greatest;
    }
    if (!is_sound || (is_truncated && greatest == *after))
        return fail(error, ERROR_SYSTEM, "cannot list %s/%s: the server's reply makes no sense",
                    s3->base.location, folder);
    *after = is_truncated ? greatest : NULL;
    return true;
}

static bool s3_list(Remote *remote, const char *folder, const char *after, GPtrArray *names,
                    GError **error)
{
    for (after = after ?: ""; after && names->len <= REMOTE_NAMES_MAX;)
        if (!page_list((S3 *)remote, folder, &after, names, error))
            return false;
    return true;
}

static void s3_clear(Remote *remote)
{
    S3 *s3 = (S3 *)remote;
    g_clear_pointer(&s3->client, http_client_free);
    aws_settings_clear(&s3->settings);
    g_mutex_clear(&s3->probe_lock);
    g_free(s3->bucket_url);
    g_free(s3->prefix);
}

Remote *s3_remote_open(const char *bucket, const char *prefix, GError **error)
{
    static const RemoteKind KIND = {s3_get, s3_put, s3_remove, s3_list, s3_clear};
    S3 *s3 = g_new0(S3, 1);
    g_autoptr(Remote) remote = &s3->base;
    remote->kind = &KIND;
    remote->location = g_strconcat("s3://", bucket, *prefix ? "/" : "", prefix, NULL);
    s3->prefix = g_strconcat(prefix, *prefix ? "/" : "", NULL);
    g_mutex_init(&s3->probe_lock);
    if (!aws_settings_read(&s3->settings, error) ||
        !(s3->client = http_client_new(&s3->settings, error)))
        return NULL;
    s3->bucket_url = aws_bucket_url(&s3->settings, bucket);
    return g_steal_pointer(&remote);
}
