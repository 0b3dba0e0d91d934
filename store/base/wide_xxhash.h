/* xxHash for long inputs: the same hashes, by the widest vectors that the processor has. */
#pragma once

#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>) && defined(__x86_64__)
#include <xxh_x86dispatch.h>
#endif
