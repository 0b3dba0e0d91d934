/*
 * Runs jobs on every core and hands them back in order. A queue belongs to one thread at a time;
 * all queues share one pool of threads, started on first use, so daemonise before that.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct JobQueue JobQueue;

/* Leaves its result, or its error, in @job. It may use a queue of its own. */
typedef void (*JobFunc)(void *job);

JobQueue *job_queue_new(JobFunc run, GDestroyNotify free_job);

/* Waits for the jobs that have started, and frees all that were not popped. */
void job_queue_free(JobQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobQueue, job_queue_free)

/* Whether it holds enough to keep every core busy. Pop before pushing more, to bound memory. */
bool job_queue_is_full(const JobQueue *queue);

/* A lone job wakes no thread and runs in job_queue_pop(), so small work pays nothing. */
void job_queue_push(JobQueue *queue, void *job);

/* Hands over the oldest job once it has run, working on the queue meanwhile. NULL if empty. */
void *job_queue_pop(JobQueue *queue);

/* Takes the result out of a job that has run, which is then freed. */
typedef bool (*TakeFunc)(void *job, void *data, GError **error);

/*
 * Takes in jobs, oldest first: @all of them, or enough to make room. Stops at one that fails and,
 * if there is an @error to say so, when the work is cancelled.
 */
bool job_queue_drain(JobQueue *queue, bool all, TakeFunc take, void *data, GError **error);

/*
 * For a fork(), while no other thread uses a queue. Waits for the jobs that have started, and ends
 * the pool's threads. The other jobs stay in their queues, and the next push starts new threads.
 */
void workers_stop(void);
