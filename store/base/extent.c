#include "store/base/extent.h"

#include <glib.h>

#include "store/base/vectorize.h"

VECTORIZED Extent words_extent(const int64_t *words, size_t count, bool are_doubles)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t rank = word_rank(words[i], are_doubles);
        least = MIN(least, rank);
        greatest = MAX(greatest, rank);
    }
    return (Extent){least, greatest};
}
