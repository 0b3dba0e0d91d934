/* What each kind of remote supplies. remote.c has checked the keys, and counts the traffic. */
#pragma once

#include <stdatomic.h>

#include "store/remote/content.h"
#include "store/remote/remote.h"

enum {
    REMOTE_KEY_BYTES_MAX = 1024, /* as on S3 */
    /* More names than this in one folder are refused, so that a listing cannot take all memory. */
    REMOTE_NAMES_MAX = 1000 * 1000
};

typedef struct {
    /*
     * Up to @size bytes from @offset; fewer only if the object ends. @whole says that the object is
     * expected to be smaller than @size, and comes with an @offset of 0.
     */
    GBytes *(*get)(Remote *remote, const char *key, int64_t offset, size_t size, bool whole,
                   GError **error);
    /* Unless @replace, fails as ERROR_EXISTS if the key is taken, even by an attempt of its own. */
    bool (*put)(Remote *remote, const char *key, const RemoteContent *content, bool replace,
                GError **error);
    bool (*remove)(Remote *remote, const char *key, GError **error);
    /* In any order. It may add names up to @after too, and may stop past REMOTE_NAMES_MAX. */
    bool (*list)(Remote *remote, const char *folder, const char *after, GPtrArray *names,
                 GError **error);
    /* Frees what the kind added to the struct. May be NULL. */
    void (*clear)(Remote *remote);
} RemoteKind;

/* The first member of each kind's own struct. */
struct Remote {
    const RemoteKind *kind;
    char *location;
    atomic_int_least64_t requests;
    atomic_int_least64_t bytes_sent;
    atomic_int_least64_t bytes_fetched;
};

Remote *directory_remote_open(const char *path);
Remote *s3_remote_open(const char *bucket, const char *prefix, GError **error);
