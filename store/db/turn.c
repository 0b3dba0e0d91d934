/* A place is an empty file, scratch/turn.DATASET.NUMBER, whose mtime a thread keeps fresh. */
#include "store/db/turn.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/base/blocking.h"
#include "store/base/cancel.h"

enum {
    REFRESH_MICROS = 100 * 1000,
    STALE_MICROS = 1000 * 1000,
    POLL_FIRST_MICROS = 100,
    POLL_MAX_MICROS = 5000,
};

struct Turn {
    const char *directory;
    int64_t dataset, number;
    char *path; /* NULL without a place */
    pthread_t refresher;
    sem_t leaving;
};

Turn *turn_new(Store *store)
{
    Turn *turn = g_new0(Turn, 1);
    turn->directory = store_scratch_directory(store);
    sem_init(&turn->leaving, 0, 0);
    return turn;
}

static void turn_leave(Turn *turn)
{
    if (!turn->path)
        return;
    unlink(turn->path);
    sem_post(&turn->leaving);
    pthread_join(turn->refresher, NULL);
    g_clear_pointer(&turn->path, g_free);
}

void turn_free(Turn *turn)
{
    turn_leave(turn);
    sem_destroy(&turn->leaving);
    g_free(turn);
}

static struct timespec timespec_of(int64_t micros)
{
    return (struct timespec){micros / G_USEC_PER_SEC, micros % G_USEC_PER_SEC * 1000};
}

static void *refresher_main(void *data)
{
    Turn *turn = data;
    for (;;) {
        struct timespec next = timespec_of(g_get_monotonic_time() + REFRESH_MICROS);
        if (sem_clockwait(&turn->leaving, CLOCK_MONOTONIC, &next) == 0)
            return NULL;
        utimensat(AT_FDCWD, turn->path, NULL, 0);
    }
}

/* Removes a place that is stale. A clock that was set back makes it seem from the future. */
static bool place_is_kept(int directory, const char *name)
{
    struct stat status;
    if (fstatat(directory, name, &status, 0) != 0)
        return false;
    int64_t refreshed = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
    if (imaxabs(g_get_real_time() - refreshed) < STALE_MICROS)
        return true;
    unlinkat(directory, name, 0);
    return false;
}

/* The number of the last place below @limit in @dataset's queue, or 0. */
static int64_t place_before(const Turn *turn, int64_t dataset, int64_t limit)
{
    DIR *entries = opendir(turn->directory);
    if (!entries)
        return 0;
    g_autofree char *prefix = g_strdup_printf("turn.%" PRId64 ".", dataset);
    int64_t last = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (!g_str_has_prefix(entry->d_name, prefix))
            continue;
        int64_t number = g_ascii_strtoll(entry->d_name + strlen(prefix), NULL, 10);
        if (number < limit && place_is_kept(dirfd(entries), entry->d_name))
            last = MAX(last, number);
    }
    closedir(entries);
    return last;
}

static bool turn_has_place(const Turn *turn, int64_t dataset)
{
    return turn->path && turn->dataset == dataset && access(turn->path, F_OK) == 0;
}

bool turn_has_come(const Turn *turn, int64_t dataset)
{
    return !place_before(turn, dataset, turn_has_place(turn, dataset) ? turn->number : INT64_MAX);
}

static bool refresher_start(Turn *turn)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&turn->refresher, NULL, refresher_main, turn) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool turn_queue(Turn *turn, int64_t dataset, GError **error)
{
    if (turn_has_place(turn, dataset))
        return true;
    turn_leave(turn);
    turn->dataset = dataset;
    /* By the clock, so that the name of a place that was lost is not given out again. */
    int64_t last = place_before(turn, dataset, INT64_MAX), now = g_get_real_time();
    turn->number = MAX(last + 1, now);
    g_autofree char *path =
        g_strdup_printf("%s/turn.%" PRId64 ".%" PRId64, turn->directory, dataset, turn->number);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_errno(error, "cannot make %s", path);
    close(fd);
    turn->path = g_steal_pointer(&path);
    if (refresher_start(turn))
        return true;
    unlink(turn->path);
    g_clear_pointer(&turn->path, g_free);
    return fail(error, ERROR_SYSTEM, "cannot start a thread");
}

bool turn_wait(const Turn *turn, GError **error)
{
    about_to_block();
    for (int micros = POLL_FIRST_MICROS; place_before(turn, turn->dataset, turn->number);
         micros = MIN(2 * micros, POLL_MAX_MICROS)) {
        if (!cancel_check(error))
            return false;
        g_usleep(micros);
    }
    return true;
}
