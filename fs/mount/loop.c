/* The threads that take turns at the FUSE device. */
#include "fs/mount/loop.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <syslog.h>

#include "fs/tree/stall.h"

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
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t duty_free;
    bool duty_taken;
    pthread_t on_duty;
    int threads, idle;
};

typedef struct {
    Loop *loop;
    bool has_duty;
} Worker;

static void *worker_run(void *data);

/* Under the lock. Without a new thread, the next one to finish takes the duty. */
static void worker_add(Loop *loop)
{
    pthread_t thread;
    if (loop->threads < THREADS_MAX && pthread_create(&thread, NULL, worker_run, loop) == 0) {
        pthread_detach(thread);
        loop->threads++;
    }
}

static void duty_hand_on(void *data)
{
    Worker *worker = data;
    Loop *loop = worker->loop;
    worker->has_duty = false;
    pthread_mutex_lock(&loop->lock);
    loop->duty_taken = false;
    if (!loop->idle && !loop->stopping)
        worker_add(loop);
    pthread_mutex_unlock(&loop->lock);
    pthread_cond_signal(&loop->duty_free);
}

/* False if this thread is not needed any more. */
static bool duty_take(Loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    while (loop->duty_taken && !loop->stopping && loop->idle < IDLE_THREADS_MAX) {
        loop->idle++;
        pthread_cond_wait(&loop->duty_free, &loop->lock);
        loop->idle--;
    }
    bool taken = !loop->duty_taken && !loop->stopping;
    if (taken) {
        loop->duty_taken = true;
        loop->on_duty = pthread_self();
    }
    pthread_mutex_unlock(&loop->lock);
    return taken;
}

static void serve_request(Loop *loop, struct fuse_buf *buffer)
{
    int size = fuse_session_receive_buf(loop->session, buffer);
    if (size > 0) {
        fuse_session_process_buf(loop->session, buffer);
    } else if (size != -EINTR && size != -EAGAIN) {
        loop->stopping = true;
        pthread_kill(loop->starter, SIGTERM); /* NOLINT: it waits for this signal */
    }
}

static void *worker_run(void *data)
{
    Loop *loop = data;
    Worker worker = {.loop = loop};
    struct fuse_buf buffer = {0};
    while ((worker.has_duty = duty_take(loop))) {
        stall_watch(duty_hand_on, &worker);
        while (worker.has_duty && !loop->stopping)
            serve_request(loop, &buffer);
        stall_announce();
    }
    free(buffer.mem);
    pthread_mutex_lock(&loop->lock);
    loop->threads--;
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

static void interrupt_read(G_GNUC_UNUSED int signal)
{
}

Loop *loop_start(struct fuse_session *session)
{
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = interrupt_read}, NULL);
    Loop *loop = g_new(Loop, 1);
    *loop = (Loop){
        .session = session,
        .starter = pthread_self(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .duty_free = PTHREAD_COND_INITIALIZER,
    };
    pthread_mutex_lock(&loop->lock);
    worker_add(loop);
    worker_add(loop); /* to take over at the first stall, which then need not start a thread */
    if (!loop->threads) {
        syslog(LOG_ERR, "cannot start a thread");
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
        pthread_cond_broadcast(&loop->duty_free);
        /* Again and again, as it may land just before the read that it should interrupt. */
        if (loop->duty_taken)
            pthread_kill(loop->on_duty, WAKE_SIGNAL);
        is_running = loop->threads > 0;
        pthread_mutex_unlock(&loop->lock);
        g_usleep(STOP_POLL_MICROS);
    }
    g_free(loop);
}
