/* Each step's hash seeds the next. Stores hold these digests, so the step must not change. */
#include "store/input/container/fingerprint.h"

#include "store/base/file.h"
#include "store/base/wide_xxhash.h"

enum {
    STEP_BYTES = 256 * 1024
};

bool fingerprint_extend(Fingerprint *fingerprint, int fd, int64_t size, GError **error)
{
    if (size == fingerprint->size)
        return true;
    g_autofree char *bytes = g_malloc(MIN(size, STEP_BYTES));
    for (int64_t at = fingerprint->size / STEP_BYTES * STEP_BYTES; at < size; at += STEP_BYTES) {
        size_t step = (size_t)MIN(size - at, STEP_BYTES);
        if (!file_read_at(fd, bytes, step, at, error))
            return false;
        fingerprint->digest = XXH3_64bits_withSeed(bytes, step, fingerprint->whole_steps);
        if (step == STEP_BYTES)
            fingerprint->whole_steps = fingerprint->digest;
    }
    fingerprint->size = size;
    return true;
}
