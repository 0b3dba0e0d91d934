/*
 * The source that reads a table. Its first jobs are read alone, to learn the rules for the
 * others. If all of them together call for other rules, it starts over.
 */
#include "store/input/reader/reader.h"

#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/input/check/check.h"
#include "store/input/reader/file_facts.h"
#include "store/input/reader/no_rows.h"
#include "store/input/reader/parse_job.h"
#include "store/input/reader/resume.h"
#include "store/input/typing/repeated_hour.h"
#include "store/input/typing/retype.h"

enum {
    LEARNING_JOBS = 2
};

/* One reading, from the top or from a bookmark. */
typedef struct {
    Cutter cutter;
    Source *blocks; /* of a typed input, in place of the cutter, which then only counts lines */
    bool blocks_ended;
    Resume resume;
    JobQueue *queue;
    RepeatedHour *repeated_hour;
    Faults faults, notes;
    int64_t skipped[SKIPPED_COUNT];
    int64_t last_row_line;
    bool stopped; /* nothing more is cut */
    bool broken;  /* nothing more is believed */
    bool gave_rows, finished;
} Attempt;

typedef struct {
    Source source;
    DelimitedText table;
    const TypedInput *typed; /* NULL, or the rows that the table is only a sample of */
    ReadContext context;
    Layout *layout;
    Missing missing;
    Evidence *evidence;
    Rules *rules;
    bool learning; /* no job has been read yet */
    GQueue spares; /* jobs, kept for their buffers */
    Attempt attempt;
} Reader;

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->queue, job_queue_free);
    g_clear_pointer(&attempt->blocks, source_free);
    g_clear_pointer(&attempt->repeated_hour, repeated_hour_free);
    faults_clear(&attempt->faults);
    faults_clear(&attempt->notes);
}

static void start_attempt(Reader *reader)
{
    const Layout *layout = reader->layout;
    size_t row_bytes = reader->attempt.cutter.row_bytes;
    attempt_clear(&reader->attempt);
    reader->attempt = (Attempt){
        .cutter = {&reader->table.payload, layout->dialect, layout->data_offset, layout->data_line,
                   row_bytes},
        .queue = job_queue_new(parse_job_run, (GDestroyNotify)parse_job_free),
        .repeated_hour = repeated_hour_new(layout, &reader->context),
    };
    reader->attempt.resume = resume_begin(&reader->table, &reader->attempt.cutter);
}

/* No job may be at work. True if rows that were read would now be read otherwise. */
static bool update_rules(Reader *reader)
{
    g_autofree Rules *old = reader->rules;
    retype_spare_own_text(reader->layout, &reader->context, &reader->missing, reader->evidence);
    reader->rules = rules_decide(reader->layout, &reader->context, reader->evidence);
    g_clear_pointer(&reader->source.schema, schema_unref);
    reader->source.schema =
        rules_schema(reader->rules, reader->layout, &reader->context, reader->evidence);
    return old && rules_differ(old, reader->rules, reader->evidence);
}

static ParseJob *next_job(Reader *reader)
{
    ParseJob *job =
        g_queue_pop_head(&reader->spares) ?: parse_job_new(reader->layout, &reader->missing);
    job->rules = reader->rules;
    return job;
}

static bool push_typed_job(Reader *reader, GError **error)
{
    Attempt *attempt = &reader->attempt;
    const TypedInput *typed = reader->typed;
    if (!attempt->blocks) {
        attempt->blocks = typed->open(typed->data, error);
        attempt->cutter.line = typed->lines_above + 1;
    }
    Block *block;
    if (!attempt->blocks || !source_next(attempt->blocks, &block, error))
        return false;
    attempt->blocks_ended = !block;
    if (!block)
        return true;
    ParseJob *job = next_job(reader);
    job->typed = (TypedBlock){typed, block, attempt->cutter.line};
    attempt->cutter.line += (int64_t)block->rows;
    job_queue_push(attempt->queue, job);
    return true;
}

static bool push_job(Reader *reader, GError **error)
{
    Attempt *attempt = &reader->attempt;
    ParseJob *job = next_job(reader);
    size_t rows = layout_block_lines(reader->layout);
    g_autoptr(GError) cause = NULL;
    if (cutter_next(&attempt->cutter, rows, &job->row_text, &cause)) {
        job_queue_push(attempt->queue, job);
        return true;
    }
    parse_job_free(job);
    attempt->stopped = true;
    if (!error_is(cause, ERROR_REFUSED))
        return error_pass(error, &cause);
    faults_add(&attempt->faults, attempt->cutter.line, NULL, NO_CELL, "%s", cause->message);
    return true;
}

static bool fill_queue(Reader *reader, size_t most_jobs, GError **error)
{
    Attempt *attempt = &reader->attempt;
    while (most_jobs-- && !attempt->stopped &&
           !(reader->typed ? attempt->blocks_ended : cutter_is_done(&attempt->cutter)) &&
           !job_queue_is_full(attempt->queue)) {
        if (!(reader->typed ? push_typed_job : push_job)(reader, error))
            return false;
    }
    if (reader->typed)
        progress_report("Rows read", attempt->cutter.line - 1, 0);
    else
        progress_report("reading", attempt->cutter.offset, reader->table.payload.size);
    return true;
}

static void absorb_job(Reader *reader, ParseJob *job)
{
    Attempt *attempt = &reader->attempt;
    if (attempt->broken) {
        parse_job_free(job);
        return;
    }
    evidence_move(reader->evidence, job->evidence);
    if (job->has_rows)
        faults_move(&attempt->faults, &attempt->notes);
    faults_move(&attempt->notes, &job->notes);
    faults_move(&attempt->faults, &job->faults);
    for (Skipped reason = 0; reason < SKIPPED_COUNT; reason++)
        attempt->skipped[reason] += job->skipped[reason];
    attempt->broken = job->broken;
    attempt->stopped |= job->broken;
    resume_pass(&attempt->resume, job);
    repeated_hour_push(attempt->repeated_hour, g_steal_pointer(&job->block), job->repeats,
                       &attempt->faults);
    g_queue_push_head(&reader->spares, job);
}

static bool learn_rules(Reader *reader, GError **error)
{
    if (!fill_queue(reader, LEARNING_JOBS, error))
        return false;
    for (ParseJob *job; (job = job_queue_pop(reader->attempt.queue));)
        absorb_job(reader, job);
    if (update_rules(reader))
        start_attempt(reader);
    reader->learning = false;
    return true;
}

static void write_notes(Reader *reader)
{
    static const char *const reasons[SKIPPED_COUNT] = {
        "blank line", "comment line", "repeated header line", "closing line", "empty row"};
    Source *source = &reader->source;
    g_autofree char *layout = layout_print(reader->layout);
    if (reader->table.format)
        source_note(source, "%s", reader->table.format);
    source_note(source, "%s", layout);
    rules_report(reader->rules, reader->layout, &reader->context, reader->evidence, source);

    int64_t above = reader->layout->lines_above;
    if (above)
        source_note(source, "skipped %" G_GINT64_FORMAT " line%s above the rows", above,
                    above == 1 ? "" : "s");
    for (Skipped reason = 0; reason < SKIPPED_COUNT; reason++) {
        int64_t count = reader->attempt.skipped[reason];
        /* In JSON, blank rows only stand for the lines between objects. */
        if (count && !(reason == SKIPPED_BLANK && reader->table.names && reader->table.format))
            source_note(source, "skipped %" G_GINT64_FORMAT " %s%s%s", count, reasons[reason],
                        count == 1 ? "" : "s",
                        reason == SKIPPED_LOST_HOUR ? " in the missing hour" : "");
    }
}

static bool start_over(Reader *reader, GError **error)
{
    bool gave_rows = reader->attempt.gave_rows;
    start_attempt(reader);
    return !gave_rows || fail(error, ERROR_REREAD, "%s must be read again", reader->table.name);
}

static bool start_over_from_top(Reader *reader, GError **error)
{
    reader->table.may_resume = false;
    g_clear_pointer(&reader->rules, g_free);
    evidence_free(reader->evidence);
    reader->evidence = evidence_new(reader->layout->count);
    update_rules(reader);
    return start_over(reader, error);
}

static bool finish_attempt(Reader *reader, GError **error)
{
    Attempt *attempt = &reader->attempt;
    repeated_hour_finish(attempt->repeated_hour, reader->table.first_new_line > 0,
                         &attempt->faults);
    if (update_rules(reader))
        return start_over(reader, error);
    /* The rows that were never reached might have settled a doubt. */
    if (!attempt->stopped)
        reading_check(&(Reading){&reader->context, reader->layout, reader->rules, reader->evidence},
                      &attempt->faults);
    if (attempt->resume.is_resumed &&
        (attempt->faults.count ||
         !resume_agrees(&reader->table, reader->layout, reader->rules, reader->evidence)))
        return start_over_from_top(reader, error);
    if (!faults_check(&attempt->faults, reader->table.name, error) ||
        !resume_finish(&attempt->resume, &reader->table, attempt->cutter.line, reader->rules,
                       reader->evidence, error))
        return false;
    attempt->finished = true;
    write_notes(reader);
    return reader->typed ||
           file_facts_read(&reader->source.file, &reader->table, reader->layout,
                           attempt->last_row_line + 1 >= attempt->cutter.line, error);
}

/* The line on which a row ends. */
static int64_t row_end_line(const Reader *reader, const Block *block, size_t row)
{
    int64_t line = block->lines[row];
    for (size_t i = 0; !reader->layout->dialect.generated && i < block->count; i++) {
        Cell cell = vector_get(&block->columns[i], row);
        if (cell.form == FORM_TEXT)
            line += count_line_ends(cell.text, cell.length);
    }
    return line;
}

/* A row that reaches into the new lines was unfinished before, and is new too. */
static size_t count_old_rows(const Reader *reader, const Block *block)
{
    int64_t first_new_line = reader->table.first_new_line;
    size_t count = 0;
    while (count < block->rows && block->lines[count] < first_new_line)
        count++;
    while (count && row_end_line(reader, block, count - 1) >= first_new_line)
        count--;
    return count;
}

/* The next rows to hand over, or NULL if none is ready. A refused input gives no more. */
static Block *take_block(Reader *reader)
{
    for (Block *next; (next = repeated_hour_pop(reader->attempt.repeated_hour));) {
        g_autoptr(Block) block = next;
        size_t first = count_old_rows(reader, block);
        if (first < block->rows && !reader->attempt.faults.count)
            return block_slice(block, first, block->rows - first);
    }
    return NULL;
}

static bool reader_next(Source *source, Block **block, GError **error)
{
    Reader *reader = (Reader *)source;
    Attempt *attempt = &reader->attempt;
    *block = NULL;
    if (reader->learning && !learn_rules(reader, error))
        return false;
    while (!(*block = take_block(reader))) {
        if (attempt->finished && !attempt->gave_rows)
            no_rows_explain(&reader->table, reader->layout, error);
        if (attempt->finished)
            return attempt->gave_rows;
        if (!fill_queue(reader, SIZE_MAX, error))
            return false;
        ParseJob *job = job_queue_pop(attempt->queue);
        if (job)
            absorb_job(reader, job);
        else if (!finish_attempt(reader, error))
            return false;
    }
    attempt->gave_rows = true;
    attempt->last_row_line = (*block)->lines[(*block)->rows - 1];
    return true;
}

static void reader_free(Source *source)
{
    Reader *reader = (Reader *)source;
    attempt_clear(&reader->attempt);
    g_queue_clear_full(&reader->spares, (GDestroyNotify)parse_job_free);
    g_free(reader->rules);
    evidence_free(reader->evidence);
    missing_clear(&reader->missing);
    layout_free(reader->layout);
    delimited_text_clear(&reader->table);
    if (reader->typed && reader->typed->free_data)
        reader->typed->free_data(reader->typed->data);
    g_free(reader);
}

Source *reader_open(DelimitedText *table, const ReadContext *context, GError **error)
{
    return reader_open_typed(table, NULL, context, error);
}

Source *reader_open_typed(DelimitedText *table, const TypedInput *typed, const ReadContext *context,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Layout) layout = layout_detect(table, context, &cause);
    /* What looks like a total below the sample may be a row like any other. */
    if (layout && typed)
        layout->total_line = 0;
    if (layout ? layout->data_offset >= table->payload.size : error_is(cause, ERROR_NO_ROWS)) {
        no_rows_explain(table, layout, error);
        return NULL;
    }
    if (!error_pass(error, &cause) || !layout)
        return NULL;
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.source = {.next = reader_next, .free = reader_free, .typed = typed != NULL},
                       .typed = typed,
                       .table = *table,
                       .context = *context,
                       .evidence = evidence_new(layout->count),
                       .learning = true};
    *table = (DelimitedText){0};
    reader->layout = g_steal_pointer(&layout);
    missing_init(&reader->missing, reader->layout->missing);
    update_rules(reader);
    start_attempt(reader);
    return &reader->source;
}
