/* The strong hash that names chunks and versions, in any store alike. */
#pragma once

#include <glib.h>
#include <nettle/sha2.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* All zeros stands for none. */
typedef struct {
    uint8_t bytes[SHA256_DIGEST_SIZE];
} Sha256;

typedef struct sha256_ctx Hasher;

static inline bool sha256_equal(Sha256 a, Sha256 b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

static inline bool sha256_is_set(Sha256 hash)
{
    return !sha256_equal(hash, (Sha256){0});
}

/* How many of its bytes are stored: none, unless it is set. */
static inline size_t sha256_size(Sha256 hash)
{
    return sha256_is_set(hash) ? sizeof hash.bytes : 0;
}

Sha256 sha256_of(const void *bytes, size_t size);

/* 64 hexadecimal digits. */
char *sha256_print(Sha256 hash);

/* Leaves @hash as it is unless @text is what sha256_print() gives. */
bool sha256_parse(const char *text, Sha256 *hash);

Hasher hasher_new(void);
void hasher_add_word(Hasher *hasher, uint64_t word);
void hasher_add_hash(Hasher *hasher, Sha256 hash);

/* Adds @size first, so that no two lists of texts hash alike. */
void hasher_add_text(Hasher *hasher, const void *bytes, size_t size);

Sha256 hasher_finish(Hasher *hasher);
