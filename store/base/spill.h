/* Holds blobs in memory while the budget lasts, and in a scratch file after that. Thread-safe. */
#pragma once

#include "store/base/error.h"

typedef struct Spill Spill;

/* Valid as long as its spill. A size of 0 means that it holds nothing. */
typedef struct {
    GBytes *memory;
    int64_t offset;
    size_t size;
} Spilled;

Spill *spill_new(const char *directory);
void spill_free(Spill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spill, spill_free)

bool spill_put(Spill *spill, GBytes *bytes, Spilled *spilled, GError **error);
GBytes *spill_get(Spill *spill, const Spilled *spilled, GError **error);
