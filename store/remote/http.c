/* The only user of libcurl. It follows no redirect and uses no proxy. */
#include "store/remote/http.h"

#include <curl/curl.h>

#include "store/base/cancel.h"
#include "store/base/library.h"

#define EACH_FUNCTION(DO)  \
    DO(curl_global_init)   \
    DO(curl_easy_init)     \
    DO(curl_easy_reset)    \
    DO(curl_easy_setopt)   \
    DO(curl_easy_perform)  \
    DO(curl_easy_getinfo)  \
    DO(curl_easy_header)   \
    DO(curl_easy_strerror) \
    DO(curl_easy_cleanup)  \
    DO(curl_slist_append)  \
    DO(curl_slist_free_all)

/* curl.h wraps these in macros, which would rename the members. */
#undef curl_easy_setopt
#undef curl_easy_getinfo

static struct {
    EACH_FUNCTION(LIBRARY_POINTER)
} api;

enum {
    CONNECT_SECONDS = 10,
    STALL_SECONDS = 60,
    STALL_BYTES_PER_SECOND = 100,
    BUFFER_BYTES = 256 << 10,
    FAULT_BYTES = 64 << 10, /* of the body of a reply that is no success */
};

struct HttpClient {
    const AwsSettings *settings;
    char *signing;
    GAsyncQueue *idle; /* handles, each with its connection */
};

typedef struct {
    CURL *handle;
    const HttpRequest *request;
    HttpReply *reply;
    int64_t sent;
    bool is_cut;
    GError *error; /* why a callback ended it */
    char detail[CURL_ERROR_SIZE];
} Transfer;

static void *library_start(G_GNUC_UNUSED void *data)
{
    return api.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? &api : NULL;
}

HttpClient *http_client_new(const AwsSettings *settings, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    if (!LIBRARY_LOAD("libcurl.so.4", EACH_FUNCTION, api, error))
        return NULL;
    if (!g_once(&started, library_start, NULL)) {
        error_set(error, ERROR_SYSTEM, "cannot start libcurl");
        return NULL;
    }
    HttpClient *client = g_new(HttpClient, 1);
    *client = (HttpClient){settings, g_strdup_printf("aws:amz:%s:s3", settings->region),
                           g_async_queue_new_full(api.curl_easy_cleanup)};
    return client;
}

void http_client_free(HttpClient *client)
{
    g_async_queue_unref(client->idle);
    g_free(client->signing);
    g_free(client);
}

void http_reply_clear(HttpReply *reply)
{
    if (reply->body)
        g_string_free(reply->body, true);
    g_free(reply->range);
    g_free(reply->region);
    *reply = (HttpReply){0};
}

static long transfer_status(const Transfer *transfer)
{
    long status = 0;
    api.curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t on_body(const char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
    Transfer *transfer = data;
    GString *body = transfer->reply->body;
    size_t limit = transfer_status(transfer) / 100 == 2 ? transfer->request->limit : FAULT_BYTES;
    size_t taken = MIN(size, limit - MIN(limit, body->len));
    g_string_append_len(body, bytes, (gssize)taken);
    transfer->is_cut = taken < size;
    return taken;
}

static size_t on_content(char *out, size_t one, size_t room, void *data)
{
    Transfer *transfer = data;
    const RemoteContent *content = transfer->request->content;
    size_t size = MIN(one * room, (size_t)(content->size - transfer->sent));
    if (!content_read(content, out, size, transfer->sent, &transfer->error))
        return CURL_READFUNC_ABORT;
    transfer->sent += (int64_t)size;
    return size;
}

/* libcurl starts again by itself if a connection that it used before has been closed. */
static int on_rewind(void *data, curl_off_t offset, G_GNUC_UNUSED int origin)
{
    ((Transfer *)data)->sent = offset;
    return CURL_SEEKFUNC_OK;
}

static int on_progress(void *data, G_GNUC_UNUSED curl_off_t to_fetch,
                       G_GNUC_UNUSED curl_off_t fetched, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    Transfer *transfer = data;
    return transfer->error || !cancel_check(&transfer->error);
}

#define SET(option, value) (api.curl_easy_setopt(handle, CURLOPT_##option, value) == CURLE_OK)

static bool connection_set_up(CURL *handle, const HttpClient *client)
{
    const AwsSettings *settings = client->settings;
    return SET(NOSIGNAL, 1L) && SET(PROXY, "") && SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) &&
           SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) && SET(LOW_SPEED_TIME, (long)STALL_SECONDS) &&
           SET(LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_SECOND) &&
           SET(BUFFERSIZE, (long)BUFFER_BYTES) && SET(UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES) &&
           SET(USERAGENT, "seriesfs/" SERIESFS_VERSION) && SET(AWS_SIGV4, client->signing) &&
           SET(USERNAME, settings->key_id) && SET(PASSWORD, settings->secret) &&
           (!settings->ca_bundle || (SET(CAINFO, settings->ca_bundle) && SET(CAPATH, NULL)));
}

/* Content goes as for a POST: with CURLOPT_UPLOAD, even a small one waits for a 100 Continue. */
static bool request_set_up(CURL *handle, Transfer *transfer, struct curl_slist *headers)
{
    const HttpRequest *request = transfer->request;
    return SET(URL, request->url) && SET(CUSTOMREQUEST, request->method) &&
           SET(HTTPHEADER, headers) && SET(ERRORBUFFER, transfer->detail) &&
           SET(WRITEFUNCTION, on_body) && SET(WRITEDATA, transfer) && SET(NOPROGRESS, 0L) &&
           SET(XFERINFOFUNCTION, on_progress) && SET(XFERINFODATA, transfer) &&
           (!request->content ||
            (SET(POST, 1L) && SET(POSTFIELDSIZE_LARGE, (curl_off_t)request->content->size) &&
             SET(READFUNCTION, on_content) && SET(READDATA, transfer) &&
             SET(SEEKFUNCTION, on_rewind) && SET(SEEKDATA, transfer)));
}

static char *header_dup(CURL *handle, const char *name)
{
    struct curl_header *header;
    return api.curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? g_strdup(header->value)
               : NULL;
}

static bool code_may_pass(CURLcode code)
{
    return code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
           code == CURLE_SSL_CONNECT_ERROR || code == CURLE_OPERATION_TIMEDOUT ||
           code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
           code == CURLE_PARTIAL_FILE;
}

static bool transfer_run(Transfer *transfer, GError **error)
{
    HttpReply *reply = transfer->reply;
    CURLcode code = api.curl_easy_perform(transfer->handle);
    if (transfer->error)
        return error_pass(error, &transfer->error);
    if (code != CURLE_OK && !transfer->is_cut) {
        reply->may_pass = code_may_pass(code);
        return fail(error, ERROR_SYSTEM, "%s%s",
                    *transfer->detail ? transfer->detail : api.curl_easy_strerror(code),
                    code == CURLE_PEER_FAILED_VERIFICATION
                        ? "; for a certificate of your own, set AWS_CA_BUNDLE"
                        : "");
    }
    reply->status = transfer_status(transfer);
    reply->range = header_dup(transfer->handle, "Content-Range");
    reply->region = header_dup(transfer->handle, "x-amz-bucket-region");
    return true;
}

bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, GError **error)
{
    http_reply_clear(reply);
    reply->body = g_string_new(NULL);
    CURL *handle = g_async_queue_try_pop(client->idle) ?: api.curl_easy_init();
    if (!handle)
        return fail(error, ERROR_SYSTEM, "cannot start libcurl");

    struct curl_slist *headers = NULL;
    for (char *const *header = request->headers; *header; header++)
        headers = api.curl_slist_append(headers, *header);
    Transfer transfer = {.handle = handle, .request = request, .reply = reply};
    bool answered = connection_set_up(handle, client) && request_set_up(handle, &transfer, headers)
                        ? transfer_run(&transfer, error)
                        : fail(error, ERROR_SYSTEM, "this libcurl lacks something that S3 needs");
    api.curl_easy_reset(handle);
    api.curl_slist_free_all(headers);
    g_async_queue_push_front(client->idle, handle);
    return answered;
}
