/* Marks a simple loop to be built for wider vector instructions too, chosen at run time. */
#pragma once

/* ThreadSanitizer's runtime is not ready when the loader makes that choice. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORIZED
#endif
