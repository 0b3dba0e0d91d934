/* Work that ends within half a second shows nothing. */
#include "fs/cli/meter.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "store/base/progress.h"

#define ERASE_LINE "\r\033[K"

enum {
    FIRST_DELAY_US = 500 * 1000,
    REDRAW_US = 100 * 1000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t next_draw_us; /* under lock */
static bool shown;           /* under lock */

static void meter_draw(const char *task, int64_t done, int64_t total)
{
    int64_t now_us = g_get_monotonic_time();
    pthread_mutex_lock(&lock);
    if (now_us >= next_draw_us) {
        next_draw_us = now_us + REDRAW_US;
        shown = true;
        if (total > 0)
            fprintf(stderr, ERASE_LINE "%s: %.0f%%", task, 100.0 * (double)done / (double)total);
        else
            fprintf(stderr, ERASE_LINE "%s: %" PRId64, task, done);
    }
    pthread_mutex_unlock(&lock);
}

void meter_start(void)
{
    if (!isatty(STDERR_FILENO))
        return;
    next_draw_us = g_get_monotonic_time() + FIRST_DELAY_US;
    progress_listen(meter_draw);
}

void meter_clear(void)
{
    pthread_mutex_lock(&lock);
    if (shown)
        fputs(ERASE_LINE, stderr);
    shown = false;
    pthread_mutex_unlock(&lock);
}
