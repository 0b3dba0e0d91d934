/* The threads that take turns at the FUSE device. */
#include "fs/mount/loop.h"

#include <errno.h>
#include <glib.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "fs/drop/barrier.h"
#include "store/base/blocking.h"
#include "store/base/system_log.h"

enum {
    THREADS_MAX = 256, /* most of them only wait, at the barrier */
    IDLE_THREADS_MAX = 4,
    WAKE_SIGNAL = SIGUSR1,
    STOP_POLL_MICROS = 200,
};

struct Loop {
    struct fuse_session *session;
    pthread_t starter;
    atomic_bool stopping;
    int epoll; /* where followers sleep; it holds the device only while there is no leader */
    pthread_mutex_t lock; /* guards the rest */
    GQueue workers;
    bool has_leader;
    int threads, idle;
};

typedef struct {
    Loop *loop;
    pthread_t thread;
    GList link;
    bool is_leader;
    bool is_listening; /* leading or following, and so to be woken to stop; under the loop's lock */
} Worker;

static void *worker_run(void *data);

/* Under the lock. Without a new thread, the next one to finish leads. */
static void worker_add(Loop *loop)
{
    pthread_t thread;
    if (loop->threads < THREADS_MAX && pthread_create(&thread, NULL, worker_run, loop) == 0) {
        pthread_detach(thread);
        loop->threads++;
    }
}

/*
 * Under the lock. Has the next request wake one follower, or none. The device must leave the set
 * for that: FUSE wakes its pollers at every request, even those that ask for no event.
 */
static bool wake_on_request(Loop *loop, bool wakes)
{
    return epoll_ctl(loop->epoll, wakes ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
                     fuse_session_fd(loop->session),
                     &(struct epoll_event){.events = EPOLLIN | EPOLLONESHOT}) == 0;
}

/*
 * A condition variable would wake a follower here every time. But a slow request mostly ends before
 * the next one comes, and then this thread leads again, with its caches warm.
 */
static void step_down(void *data)
{
    Worker *worker = data;
    Loop *loop = worker->loop;
    worker->is_leader = false;
    pthread_mutex_lock(&loop->lock);
    loop->has_leader = worker->is_listening = false;
    if (!(loop->idle && wake_on_request(loop, true)) && !loop->stopping)
        worker_add(loop);
    pthread_mutex_unlock(&loop->lock);
}

/* False if this thread is not needed any more. */
static bool become_leader(Worker *worker)
{
    Loop *loop = worker->loop;
    pthread_mutex_lock(&loop->lock);
    worker->is_listening = true;
    while (loop->has_leader && !loop->stopping && loop->idle < IDLE_THREADS_MAX) {
        loop->idle++;
        pthread_mutex_unlock(&loop->lock);
        epoll_wait(loop->epoll, &(struct epoll_event){0}, 1, -1);
        pthread_mutex_lock(&loop->lock);
        loop->idle--;
    }
    bool taken = !loop->has_leader && !loop->stopping;
    if (taken) {
        loop->has_leader = true;
        wake_on_request(loop, false);
    }
    pthread_mutex_unlock(&loop->lock);
    return taken;
}

static void serve_request(Loop *loop, struct fuse_buf *buffer)
{
    int size = fuse_session_receive_buf(loop->session, buffer);
    if (size > 0) {
        barrier_set_requester((pid_t)((const struct fuse_in_header *)buffer->mem)->pid);
        fuse_session_process_buf(loop->session, buffer);
    } else if (size != -EINTR && size != -EAGAIN) {
        loop->stopping = true;
        pthread_kill(loop->starter, SIGTERM); /* NOLINT: it waits for this signal */
    }
}

static void *worker_run(void *data)
{
    Loop *loop = data;
    Worker worker = {.loop = loop, .thread = pthread_self(), .link.data = &worker};
    pthread_mutex_lock(&loop->lock);
    g_queue_push_tail_link(&loop->workers, &worker.link);
    pthread_mutex_unlock(&loop->lock);

    struct fuse_buf buffer = {0};
    while ((worker.is_leader = become_leader(&worker))) {
        blocking_watch(step_down, &worker);
        while (worker.is_leader && !loop->stopping)
            serve_request(loop, &buffer);
        about_to_block();
    }
    free(buffer.mem);
    pthread_mutex_lock(&loop->lock);
    g_queue_unlink(&loop->workers, &worker.link);
    loop->threads--;
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

static void interrupt_wait(G_GNUC_UNUSED int signal)
{
}

Loop *loop_start(struct fuse_session *session)
{
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = interrupt_wait}, NULL);
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){
        .session = session,
        .starter = pthread_self(),
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pthread_mutex_lock(&loop->lock);
    if (loop->epoll >= 0) {
        worker_add(loop);
        worker_add(loop); /* so that the first slow request need not start a follower */
    }
    if (!loop->threads) {
        system_log(LOG_ERR, "cannot start to take requests");
        raise(SIGTERM);
    }
    pthread_mutex_unlock(&loop->lock);
    return loop;
}

void loop_stop(Loop *loop)
{
    loop->stopping = true;
    for (bool is_running = true; is_running;) {
        pthread_mutex_lock(&loop->lock);
        /* Again and again, as it may land just before the wait that it should interrupt. */
        for (GList *link = loop->workers.head; link; link = link->next) {
            const Worker *worker = link->data;
            if (worker->is_listening)
                pthread_kill(worker->thread, WAKE_SIGNAL);
        }
        is_running = loop->threads > 0;
        pthread_mutex_unlock(&loop->lock);
        g_usleep(STOP_POLL_MICROS);
    }
    close(loop->epoll);
    g_free(loop);
}
