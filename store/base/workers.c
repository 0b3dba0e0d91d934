/* Uses pthreads rather than GLib's pool, whose locks ThreadSanitizer cannot see. */
#include "store/base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "store/base/cancel.h"

/* Each job in flight holds a block or two, so memory bounds how many cores can be kept busy. */
enum {
    CORES_MAX = 12,
    SPARE_JOBS = 4
};

typedef enum {
    TASK_WAITING,
    TASK_RUNNING,
    TASK_DONE
} TaskState;

typedef struct {
    JobQueue *queue;
    void *job;
    Cancel *cancel;  /* of the thread that pushed it */
    TaskState state; /* pool.lock */
    GList link;      /* in pool.waiting */
} Task;

struct JobQueue {
    JobFunc run;
    GDestroyNotify free_job;
    GQueue tasks;
    pthread_cond_t finished;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work;
    GQueue waiting;
    bool started, stopping;
    pthread_t threads[CORES_MAX];
    unsigned thread_count;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

static unsigned cores;

static void cores_count(void)
{
    cpu_set_t allowed;
    int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    cores = CLAMP(count, 1, CORES_MAX);
}

/* Called, and returns, with the pool's lock. */
static void task_run(Task *task)
{
    g_queue_unlink(&pool.waiting, &task->link);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pool.lock);
    Cancel *before = cancel_adopt(task->cancel);
    task->queue->run(task->job);
    cancel_adopt(before);
    pthread_mutex_lock(&pool.lock);
    task->state = TASK_DONE;
    pthread_cond_signal(&task->queue->finished);
}

static void *worker_main(G_GNUC_UNUSED void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (!pool.stopping) {
        if (pool.waiting.head)
            task_run(pool.waiting.head->data);
        else
            pthread_cond_wait(&pool.work, &pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);
    return NULL;
}

/* The thread that pops works too. If no thread can be made, it does all the work. */
static void pool_start(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (unsigned i = 0; i < MAX(cores - 1, 1); i++)
        pool.thread_count +=
            pthread_create(&pool.threads[pool.thread_count], NULL, worker_main, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pool.started = true;
}

void workers_stop(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    pthread_cond_broadcast(&pool.work);
    pthread_mutex_unlock(&pool.lock);
    while (pool.thread_count)
        pthread_join(pool.threads[--pool.thread_count], NULL);
    pool.started = pool.stopping = false;
}

JobQueue *job_queue_new(JobFunc run, GDestroyNotify free_job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, cores_count);

    JobQueue *queue = g_new0(JobQueue, 1);
    queue->run = run;
    queue->free_job = free_job;
    pthread_cond_init(&queue->finished, NULL);
    return queue;
}

void job_queue_free(JobQueue *queue)
{
    if (!queue)
        return;
    pthread_mutex_lock(&pool.lock);
    for (GList *at = queue->tasks.head; at; at = at->next) {
        Task *task = at->data;
        if (task->state == TASK_WAITING) {
            g_queue_unlink(&pool.waiting, &task->link);
            task->state = TASK_DONE;
        }
    }
    pthread_mutex_unlock(&pool.lock);

    for (void *job; (job = job_queue_pop(queue));)
        queue->free_job(job);
    pthread_cond_destroy(&queue->finished);
    g_free(queue);
}

bool job_queue_is_full(const JobQueue *queue)
{
    return queue->tasks.length >= cores + SPARE_JOBS;
}

void job_queue_push(JobQueue *queue, void *job)
{
    Task *task = g_new0(Task, 1);
    *task = (Task){
        .queue = queue, .job = job, .cancel = cancel_ref(cancel_current()), .link.data = task};
    g_queue_push_tail(&queue->tasks, task);

    pthread_mutex_lock(&pool.lock);
    g_queue_push_tail_link(&pool.waiting, &task->link);
    if (queue->tasks.length > 1) {
        if (!pool.started)
            pool_start();
        pthread_cond_signal(&pool.work);
    }
    pthread_mutex_unlock(&pool.lock);
}

static Task *queue_first_waiting(const JobQueue *queue)
{
    for (GList *at = queue->tasks.head; at; at = at->next)
        if (((Task *)at->data)->state == TASK_WAITING)
            return at->data;
    return NULL;
}

void *job_queue_pop(JobQueue *queue)
{
    const Task *oldest = g_queue_peek_head(&queue->tasks);
    if (!oldest)
        return NULL;

    pthread_mutex_lock(&pool.lock);
    while (oldest->state != TASK_DONE) {
        Task *waiting = queue_first_waiting(queue);
        if (waiting)
            task_run(waiting);
        else
            pthread_cond_wait(&queue->finished, &pool.lock);
    }
    pthread_mutex_unlock(&pool.lock);

    void *job = oldest->job;
    cancel_unref(oldest->cancel);
    g_free(g_queue_pop_head(&queue->tasks));
    return job;
}

bool job_queue_drain(JobQueue *queue, bool all, TakeFunc take, void *data, GError **error)
{
    bool taken = true;
    for (void *job; taken && (all || job_queue_is_full(queue)) && (job = job_queue_pop(queue));) {
        taken = (!error || cancel_check(error)) && take(job, data, error);
        queue->free_job(job);
    }
    return taken;
}
