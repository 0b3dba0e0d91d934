/*
 * What a prediction leaves over. Most residuals lie in a narrow band, and only its width is
 * stored for each. The outliers' higher bits follow in a list. All arithmetic wraps.
 */
#pragma once

#include "store/chunk/planes.h"

/* Residual i is @low + its number in @planes + any of the @extras that is for it. */
typedef struct {
    uint64_t low;
    Planes planes;
    size_t outliers;
    uint64_t *places; /* of the outliers, rising */
    uint64_t *extras;
} Residuals;

/* A typical one is near 0. */
void residuals_encode(GByteArray *out, const uint64_t *values, size_t count);

bool residuals_decode(Wire *wire, Residuals *residuals, size_t count);
void residuals_clear(Residuals *residuals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Residuals, residuals_clear)

/* Sets each value to @center plus its residual. */
void residuals_join(const Residuals *residuals, uint64_t *values, uint64_t center);

/*
 * Of those from @first to before @end. @outlier starts at 0, and keeps the place between calls for
 * rising ranges.
 */
uint64_t residuals_sum(const Residuals *residuals, size_t first, size_t end, size_t *outlier);
