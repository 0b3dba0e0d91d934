/* What /proc tells of the thread behind a request. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

pid_t process_of(pid_t thread);
bool process_is_named(pid_t thread, const char *name);

/* A signal is pending that will end it, or SIGINT, by which Python and R end a statement. */
bool process_is_told_to_stop(pid_t thread);

/* All zero unless the thread's process is ending. */
typedef struct {
    int signal;      /* that killed it */
    int exit_status; /* 0 too if this process may not see it */
    bool is_fork;    /* it runs its parent's program still, like a worker or a subshell */
} Ending;

Ending process_ending(pid_t thread);
