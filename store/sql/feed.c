/* Turns blocks into the text that drivers send. */
#include "store/sql/feed.h"

#include "store/base/problems.h"
#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/sql/fit.h"

enum {
    BLOCKS_AHEAD = 3 /* the server sets the pace, so more would only take memory */
};

typedef struct {
    const GArray *columns;
    const Schema *schema;
    Block *block;
    GStringChunk *date_orders; /* of the values that are not the block's own text */
    Text *values;              /* row by row */
    GError *error;
} SpellJob;

static void spell_job_run(void *data)
{
    SpellJob *job = data;
    job->date_orders = g_string_chunk_new(64 << 10);
    Text *value = job->values = g_new(Text, job->block->rows * job->columns->len);
    char buffer[FIT_BYTES];
    for (size_t row = 0; row < job->block->rows; row++) {
        for (size_t i = 0; i < job->columns->len; i++, value++) {
            const RemoteColumn *column = remote_column(job->columns, i);
            const char *why = fit_value(column, job->schema, job->block, row, i, buffer, value);
            if (why) {
                g_autofree char *excerpt = text_excerpt(value->bytes, value->length);
                error_set(&job->error, ERROR_REFUSED, "column \"%s\" does not fit: %s %s",
                          column->name, excerpt, why);
                return;
            }
            if (value->bytes == buffer)
                value->bytes =
                    g_string_chunk_insert_len(job->date_orders, buffer, (gssize)value->length);
        }
    }
}

static void spell_job_free(void *data)
{
    SpellJob *job = data;
    block_unref(job->block);
    g_clear_pointer(&job->date_orders, g_string_chunk_free);
    g_free(job->values);
    g_clear_error(&job->error);
    g_free(job);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SpellJob, spell_job_free)

static bool send_job(SqlConnection *connection, SpellJob *job, GError **error)
{
    if (!error_pass(error, &job->error))
        return false;
    for (size_t row = 0; row < job->block->rows; row++)
        if (!connection->driver->load_row(connection, job->values + row * job->columns->len, error))
            return false;
    return true;
}

bool feed_rows(SqlConnection *connection, const char *target, const GArray *columns,
               const LinkRows *rows, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    if (!source || !connection->driver->load_begin(connection, target, columns->len, error))
        return false;

    g_autoptr(JobQueue) queue = job_queue_new(spell_job_run, spell_job_free);
    bool ended = false;
    for (int64_t sent = 0, ahead = 0;; ahead--) {
        for (; !ended && ahead < BLOCKS_AHEAD; ahead++) {
            SpellJob next = {.columns = columns, .schema = rows->schema};
            if (!source_next(source, &next.block, error))
                return false;
            ended = !next.block;
            if (!ended)
                job_queue_push(queue, g_memdup2(&next, sizeof(next)));
        }
        g_autoptr(SpellJob) job = job_queue_pop(queue);
        if (!job)
            return connection->driver->load_end(connection, error);
        if (!send_job(connection, job, error))
            return false;
        sent += (int64_t)job->block->rows;
        progress_report("Rows sent", sent, rows->count);
    }
}
