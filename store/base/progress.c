#include "store/base/progress.h"

static ProgressFunc the_listener;

void progress_listen(ProgressFunc listener)
{
    the_listener = listener;
}

void progress_report(const char *task, int64_t done, int64_t total)
{
    if (the_listener)
        the_listener(task, done, total);
}
