/* xxHash for long inputs: the same hashes, by the widest vectors that the processor has. */
#pragma once

#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>) && defined(__x86_64__)
#include <xxh_x86dispatch.h>
/* conda's Python may load its own build of the library for us, which lacks these. */
#pragma weak XXH3_64bits_dispatch
#pragma weak XXH3_64bits_withSeed_dispatch
#undef XXH3_64bits
#undef XXH3_64bits_withSeed
#define XXH3_64bits (XXH3_64bits_dispatch ? XXH3_64bits_dispatch : XXH3_64bits)
#define XXH3_64bits_withSeed \
    (XXH3_64bits_withSeed_dispatch ? XXH3_64bits_withSeed_dispatch : XXH3_64bits_withSeed)
#endif
