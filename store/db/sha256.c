#include "store/db/sha256.h"

Sha256 sha256_of(const void *bytes, size_t size)
{
    Hasher hasher = hasher_new();
    sha256_update(&hasher, size, bytes);
    return hasher_finish(&hasher);
}

char *sha256_print(Sha256 hash)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        g_string_append_printf(text, "%02x", hash.bytes[i]);
    return g_string_free(text, false);
}

bool sha256_parse(const char *text, Sha256 *hash)
{
    if (strlen(text) != 2 * sizeof hash->bytes || text[strspn(text, "0123456789abcdef")])
        return false;
    for (size_t i = 0; i < sizeof hash->bytes; i++)
        hash->bytes[i] = (uint8_t)(16 * g_ascii_xdigit_value(text[2 * i]) +
                                   g_ascii_xdigit_value(text[2 * i + 1]));
    return true;
}

Hasher hasher_new(void)
{
    Hasher hasher;
    sha256_init(&hasher);
    return hasher;
}

void hasher_add_word(Hasher *hasher, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    sha256_update(hasher, sizeof word, (const uint8_t *)&word);
}

void hasher_add_hash(Hasher *hasher, Sha256 hash)
{
    sha256_update(hasher, sizeof hash.bytes, hash.bytes);
}

void hasher_add_text(Hasher *hasher, const void *bytes, size_t size)
{
    hasher_add_word(hasher, size);
    if (size)
        sha256_update(hasher, size, bytes);
}

Sha256 hasher_finish(Hasher *hasher)
{
    Sha256 hash;
    sha256_digest(hasher, sizeof hash.bytes, hash.bytes);
    return hash;
}
