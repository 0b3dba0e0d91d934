/* What a SOURCE or a pipeline's name stands for, by itself or in the user's sources.ini. */
#pragma once

#include "store/remote/remote.h"
#include "store/sql/address.h"

typedef enum {
    ENDPOINT_SERVER,
    ENDPOINT_FILE,
    ENDPOINT_DELTA,
} EndpointKind;

typedef struct {
    EndpointKind kind;
    Address *address; /* of a server */
    char *path;       /* of the others; absolute */
    char *name;       /* finds it again from any directory, and holds no password */
} Endpoint;

Endpoint *endpoint_find(const char *source, GError **error);
void endpoint_free(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

/* A directory, s3://BUCKET/PREFIX, or the name of a [source] that has one of those as its url. */
Remote *remote_find(const char *text, GError **error);

typedef struct {
    char *name;
    char *command;   /* for the shell */
    char *directory; /* of sources.ini, where the command runs */
    const char *const *stages;
} Pipeline;

Pipeline *pipeline_find(const char *name, GError **error);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)
