/* Tells whether a file begins with bytes that were seen before. */
#pragma once

#include "store/base/error.h"

/* Identifies the first @size bytes of a file, and can be extended over more. Starts zeroed. */
typedef struct {
    int64_t size;
    uint64_t digest;
    uint64_t whole_steps; /* the digest before its last, partial step */
} Fingerprint;

/* Reads the bytes from where @fingerprint ends up to @size. */
bool fingerprint_extend(Fingerprint *fingerprint, int fd, int64_t size, GError **error);

static inline bool fingerprints_equal(const Fingerprint *a, const Fingerprint *b)
{
    return a->size == b->size && a->digest == b->digest;
}
