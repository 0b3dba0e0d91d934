/* Lets long work say how far it is. Nobody listens unless the program asks to. */
#pragma once

#include <stdint.h>

/* @total is 0 where it is not known. May be called from any thread. */
typedef void (*ProgressFunc)(const char *task, int64_t done, int64_t total);

/* Call before any work starts. */
void progress_listen(ProgressFunc listener);
void progress_report(const char *task, int64_t done, int64_t total);
