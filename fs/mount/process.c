/* The fields are described in proc(5). */
#include "fs/mount/process.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROC_BYTES = 4096,
    /* Fields of /proc/TID/stat, counted from the one after the name, which is the third. */
    STAT_FLAGS = 9 - 3,
    STAT_EXIT_CODE = 52 - 3,
    FLAG_FORKED_WITHOUT_EXEC = 0x40,
    FLAG_SIGNALED = 0x400,
};

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Those that end no process, even without a handler. */
#define HARMLESS_SIGNALS                                                                     \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

static char *proc_path(pid_t thread, const char *name)
{
    return g_strdup_printf("/proc/%d/task/%d/%s", thread, thread, name);
}

/* The start of the file, or "". */
static void proc_read(pid_t thread, const char *name, char text[PROC_BYTES])
{
    g_autofree char *path = proc_path(thread, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, PROC_BYTES - 1);
    text[MAX(size, 0)] = '\0';
    if (fd >= 0)
        close(fd);
}

static uint64_t status_number(pid_t thread, const char *label, unsigned base)
{
    char status[PROC_BYTES];
    proc_read(thread, "status", status);
    const char *line = strstr(status, label);
    return line ? g_ascii_strtoull(line + strlen(label), NULL, base) : 0;
}

/* Only for an exiting thread: during an exec, reading this can deadlock. */
static uint64_t stat_number(pid_t thread, unsigned field)
{
    char text[PROC_BYTES];
    proc_read(thread, "stat", text);
    const char *name_end = strrchr(text, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    return g_strv_length(fields) > field ? g_ascii_strtoull(fields[field], NULL, 10) : 0;
}

pid_t process_of(pid_t thread)
{
    if (tgkill(thread, thread, 0) == 0 || errno != ESRCH)
        return thread;
    return (pid_t)status_number(thread, "\nTgid:", 10) ?: thread;
}

bool process_is_named(pid_t thread, const char *name)
{
    char text[PROC_BYTES];
    proc_read(thread, "comm", text);
    return g_str_equal(g_strchomp(text), name);
}

/* A process gives up its memory before it closes its files. */
static bool is_exiting(pid_t thread)
{
    char sizes[PROC_BYTES];
    proc_read(thread, "statm", sizes);
    return g_str_has_prefix(sizes, "0 ");
}

/* An exit code reads as 0 without the right to trace, and this link then cannot be read at all. */
static bool may_trace(pid_t thread)
{
    g_autofree char *path = proc_path(thread, "ns/pid");
    char target[1];
    return readlink(path, target, sizeof target) >= 0 || errno != EACCES;
}

static uint64_t pending_signals(pid_t thread)
{
    uint64_t pending =
        status_number(thread, "\nSigPnd:", 16) | status_number(thread, "\nShdPnd:", 16);
    return pending & ~status_number(thread, "\nSigBlk:", 16);
}

bool process_is_told_to_stop(pid_t thread)
{
    uint64_t handled = status_number(thread, "\nSigCgt:", 16) & ~SIGNAL_BIT(SIGINT);
    uint64_t ignored = status_number(thread, "\nSigIgn:", 16);
    return pending_signals(thread) & ~(handled | ignored | HARMLESS_SIGNALS);
}

/* A fatal signal stays pending, unless it dumps core. */
static int pending_signal(pid_t thread)
{
    uint64_t pending = pending_signals(thread);
    return pending ? __builtin_ctzll(pending) + 1 : SIGKILL;
}

Ending process_ending(pid_t thread)
{
    if (!thread || !is_exiting(thread))
        return (Ending){0};
    uint64_t flags = stat_number(thread, STAT_FLAGS);
    pid_t process = process_of(thread);
    uint64_t first_flags = process == thread ? flags : stat_number(process, STAT_FLAGS);
    Ending ending = {.is_fork = first_flags & FLAG_FORKED_WITHOUT_EXEC};
    int status = (int)stat_number(thread, STAT_EXIT_CODE);
    /*
     * Where the code is hidden, the flags remain. A fatal signal marks every thread, and exit() all
     * but its caller. So only an exit() on another thread than the first can pass for a kill.
     */
    if (WIFSIGNALED(status))
        ending.signal = WTERMSIG(status);
    else if (status)
        ending.exit_status = WEXITSTATUS(status);
    else if (flags & first_flags & FLAG_SIGNALED && !may_trace(thread))
        ending.signal = pending_signal(thread);
    return ending;
}
