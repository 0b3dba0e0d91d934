/* Finds out from /proc whether a close is part of a process's death. */
#include "fs/mount/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROC_BYTES = 2048,
    /* Fields of /proc/TID/stat, counted from the one after the name, which is the third. */
    STAT_FLAGS = 9 - 3,
    STAT_EXIT_CODE = 52 - 3,
    FLAG_SIGNALED = 0x400,
};

/* The start of the file, or "". */
static void proc_read(pid_t thread, const char *name, char text[PROC_BYTES])
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/%s", thread, thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PROC_BYTES - 1);
    text[MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

static pid_t process_of(pid_t thread)
{
    if (tgkill(thread, thread, 0) == 0 || errno != ESRCH)
        return thread;
    char status[PROC_BYTES];
    proc_read(thread, "status", status);
    const char *line = strstr(status, "\nTgid:");
    return line ? (pid_t)g_ascii_strtoll(line + strlen("\nTgid:"), NULL, 10) : thread;
}

/* A process gives up its memory before it closes its files. */
static bool is_exiting(pid_t thread)
{
    char sizes[PROC_BYTES];
    proc_read(thread, "statm", sizes);
    return g_str_has_prefix(sizes, "0 ");
}

/* As wait() will give it. Only for an exiting thread: during an exec, reading this can deadlock. */
static int exit_status(pid_t thread, uid_t user)
{
    char text[PROC_BYTES];
    proc_read(thread, "stat", text);
    const char *name_end = strrchr(text, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= STAT_EXIT_CODE)
        return 0;
    /* Another user's exit code reads as 0, and only the flag of a fatal signal is left. */
    if (geteuid() != 0 && geteuid() != user && process_of(thread) == thread)
        return g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & FLAG_SIGNALED ? SIGKILL : 0;
    return (int)g_ascii_strtoll(fields[STAT_EXIT_CODE], NULL, 10);
}

void writers_init(Writers *writers)
{
    *writers =
        (Writers){.lock = PTHREAD_MUTEX_INITIALIZER, .processes = g_hash_table_new(NULL, NULL)};
}

void writers_clear(Writers *writers)
{
    g_hash_table_destroy(writers->processes);
}

void writers_add(Writers *writers, pid_t thread)
{
    pthread_mutex_lock(&writers->lock);
    if (thread && thread != writers->last_thread)
        g_hash_table_add(writers->processes, GINT_TO_POINTER(process_of(thread)));
    writers->last_thread = thread;
    pthread_mutex_unlock(&writers->lock);
}

char *writers_check_close(Writers *writers, pid_t thread, uid_t user)
{
    int status = thread && is_exiting(thread) ? exit_status(thread, user) : 0;
    if (status == 0)
        return NULL;
    pid_t process = process_of(thread);
    pthread_mutex_lock(&writers->lock);
    bool has_written = g_hash_table_contains(writers->processes, GINT_TO_POINTER(process));
    pthread_mutex_unlock(&writers->lock);

    /* In `yes | head > f`, a shell's child may hold the file and end by SIGPIPE, as it should. */
    if (WIFSIGNALED(status) && (has_written || WTERMSIG(status) != SIGPIPE))
        return g_strdup_printf("a process that had it open was killed by signal %d",
                               WTERMSIG(status));
    if (has_written)
        return g_strdup_printf("its writer failed with exit status %d", WEXITSTATUS(status));
    return NULL;
}
