/* One signed HTTP request at a time on each thread, over connections that are used again. */
#pragma once

#include "store/remote/aws_settings.h"
#include "store/remote/content.h"

typedef struct HttpClient HttpClient;

typedef struct {
    const char *method;
    const char *url;      /* percent-encoded, and its query sorted, as the signature needs */
    char *const *headers; /* as "Name: value" */
    const RemoteContent *content; /* may be NULL */
    size_t limit;                 /* where the body of a success is cut off */
} HttpRequest;

/* Starts zeroed. */
typedef struct {
    long status; /* 0 if no whole reply came */
    GString *body;
    char *range, *region; /* Content-Range and x-amz-bucket-region; may be NULL */
    bool may_pass;        /* no whole reply came, but one may come next time */
} HttpReply;

void http_reply_clear(HttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpReply, http_reply_clear)

/* Loads libcurl. @settings must stay. */
HttpClient *http_client_new(const AwsSettings *settings, GError **error);
void http_client_free(HttpClient *client);

/* True if a reply came, whatever its status. */
bool http_send(HttpClient *client, const HttpRequest *request, HttpReply *reply, GError **error);
