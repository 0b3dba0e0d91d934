/*
 * The source that reads a table. Its first pieces are read alone, to learn the rules for the
 * others. If all of them together call for other rules, it starts over.
 */
#include "store/input/table.h"

#include "store/base/progress.h"
#include "store/base/workers.h"
#include "store/input/fold.h"
#include "store/input/piece.h"
#include "store/input/retype.h"

enum {
    LEARNING_PIECES = 2
};

/* One reading from the top. */
typedef struct {
    Cutter cutter;
    JobQueue *queue;
    Fold *fold;
    Faults faults, notes;
    int64_t skipped[SKIPPED_COUNT];
    bool stopped; /* nothing more is cut */
    bool broken;  /* nothing more is believed */
    bool gave_rows, finished;
} Lap;

typedef struct {
    Source source;
    Table table;
    ReadContext context;
    Layout *layout;
    Missing missing;
    Evidence *evidence;
    Rules *rules;
    bool learning; /* no piece has been read yet */
    GQueue spares; /* pieces, kept for their buffers */
    Lap lap;
} Reader;

void table_clear(Table *table)
{
    g_free(table->name);
    payload_clear(&table->payload);
    g_strfreev(table->names);
    g_clear_pointer(&table->hints, g_array_unref);
    *table = (Table){0};
}

static void lap_clear(Lap *lap)
{
    g_clear_pointer(&lap->queue, job_queue_free);
    g_clear_pointer(&lap->fold, fold_free);
    faults_clear(&lap->faults);
    faults_clear(&lap->notes);
}

static void start_lap(Reader *reader)
{
    const Layout *layout = reader->layout;
    size_t row_bytes = reader->lap.cutter.row_bytes;
    lap_clear(&reader->lap);
    reader->lap = (Lap){
        .cutter = {&reader->table.payload, layout->dialect, layout->data_offset, layout->data_line,
                   row_bytes},
        .queue = job_queue_new(piece_read, (GDestroyNotify)piece_free),
        .fold = fold_new(layout, &reader->context),
    };
}

/* No piece may be at work. True if rows that were read would now be read otherwise. */
static bool update_rules(Reader *reader, Faults *doubts)
{
    g_autofree Rules *old = reader->rules;
    retype_spare_own_text(reader->layout, &reader->context, &reader->missing, reader->evidence);
    reader->rules = rules_decide(reader->layout, &reader->context, reader->evidence, doubts);
    g_clear_pointer(&reader->source.schema, schema_unref);
    reader->source.schema =
        rules_schema(reader->rules, reader->layout, &reader->context, reader->evidence);
    return old && rules_differ(old, reader->rules, reader->evidence);
}

static bool push_piece(Reader *reader, GError **error)
{
    Lap *lap = &reader->lap;
    Piece *piece = g_queue_pop_head(&reader->spares) ?: piece_new(reader->layout, &reader->missing);
    piece->rules = reader->rules;
    size_t rows = block_row_limit(reader->layout->count);
    g_autoptr(GError) cause = NULL;
    if (cutter_next(&lap->cutter, rows, &piece->stretch, &cause)) {
        job_queue_push(lap->queue, piece);
        return true;
    }
    piece_free(piece);
    lap->stopped = true;
    if (!error_is(cause, ERROR_REFUSED))
        return error_pass(error, &cause);
    faults_add(&lap->faults, lap->cutter.line, NULL, NO_CELL, "%s", cause->message);
    return true;
}

static bool fill_queue(Reader *reader, size_t most_pieces, GError **error)
{
    Lap *lap = &reader->lap;
    while (most_pieces-- && !lap->stopped && !cutter_is_done(&lap->cutter) &&
           !job_queue_is_full(lap->queue)) {
        if (!push_piece(reader, error))
            return false;
    }
    progress_report("reading", lap->cutter.offset, reader->table.payload.size);
    return true;
}

static void absorb_piece(Reader *reader, Piece *piece)
{
    Lap *lap = &reader->lap;
    if (lap->broken) {
        piece_free(piece);
        return;
    }
    evidence_move(reader->evidence, piece->evidence);
    if (piece->has_rows)
        faults_move(&lap->faults, &lap->notes);
    faults_move(&lap->notes, &piece->notes);
    faults_move(&lap->faults, &piece->faults);
    for (Skipped reason = 0; reason < SKIPPED_COUNT; reason++)
        lap->skipped[reason] += piece->skipped[reason];
    lap->broken = piece->broken;
    lap->stopped |= piece->broken;
    fold_push(lap->fold, g_steal_pointer(&piece->block), piece->repeats, &lap->faults);
    g_queue_push_head(&reader->spares, piece);
}

static bool learn_rules(Reader *reader, GError **error)
{
    if (!fill_queue(reader, LEARNING_PIECES, error))
        return false;
    for (Piece *piece; (piece = job_queue_pop(reader->lap.queue));)
        absorb_piece(reader, piece);
    if (update_rules(reader, NULL))
        start_lap(reader);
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
        int64_t count = reader->lap.skipped[reason];
        /* In JSON, blank rows only stand for the lines between objects. */
        if (count && !(reason == SKIPPED_BLANK && reader->table.names && reader->table.format))
            source_note(source, "skipped %" G_GINT64_FORMAT " %s%s%s", count, reasons[reason],
                        count == 1 ? "" : "s",
                        reason == SKIPPED_LOST_HOUR ? " in the missing hour" : "");
    }
}

static bool finish_lap(Reader *reader, GError **error)
{
    Lap *lap = &reader->lap;
    fold_finish(lap->fold, &lap->faults);
    /* The rows that were never reached might have settled a doubt. */
    if (update_rules(reader, lap->stopped ? NULL : &lap->faults)) {
        bool gave_rows = lap->gave_rows;
        start_lap(reader);
        return !gave_rows || fail(error, ERROR_REREAD, "%s must be read again", reader->table.name);
    }
    if (!faults_check(&lap->faults, reader->table.name, error))
        return false;
    lap->finished = true;
    write_notes(reader);
    return true;
}

/* The next rows to hand over, or NULL if none is ready. A refused input gives no more. */
static Block *take_block(Reader *reader)
{
    for (Block *next; (next = fold_pop(reader->lap.fold));) {
        g_autoptr(Block) block = next;
        size_t first = 0;
        while (first < block->rows && block->lines[first] < reader->table.first_new_line)
            first++;
        if (first < block->rows && !reader->lap.faults.count)
            return block_slice(block, first, block->rows - first);
    }
    return NULL;
}

static bool reader_next(Source *source, Block **block, GError **error)
{
    Reader *reader = (Reader *)source;
    Lap *lap = &reader->lap;
    *block = NULL;
    if (reader->learning && !learn_rules(reader, error))
        return false;
    while (!(*block = take_block(reader))) {
        if (lap->finished)
            return lap->gave_rows ||
                   fail(error, ERROR_NO_ROWS, "%s has no rows", reader->table.name);
        if (!fill_queue(reader, SIZE_MAX, error))
            return false;
        Piece *piece = job_queue_pop(lap->queue);
        if (piece)
            absorb_piece(reader, piece);
        else if (!finish_lap(reader, error))
            return false;
    }
    lap->gave_rows = true;
    return true;
}

static void reader_free(Source *source)
{
    Reader *reader = (Reader *)source;
    lap_clear(&reader->lap);
    g_queue_clear_full(&reader->spares, (GDestroyNotify)piece_free);
    g_free(reader->rules);
    evidence_free(reader->evidence);
    missing_clear(&reader->missing);
    layout_free(reader->layout);
    table_clear(&reader->table);
    g_free(reader);
}

Source *table_open(Table *table, const ReadContext *context, GError **error)
{
    g_autoptr(Layout) layout = layout_detect(table, context, error);
    if (!layout)
        return NULL;
    if (layout->data_offset >= table->payload.size) {
        error_set(error, ERROR_NO_ROWS, "%s has a header but no rows", table->name);
        return NULL;
    }
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){.source = {.next = reader_next, .free = reader_free},
                       .table = *table,
                       .context = *context,
                       .evidence = evidence_new(layout->count),
                       .learning = true};
    *table = (Table){0};
    reader->layout = g_steal_pointer(&layout);
    missing_init(&reader->missing, context->settings->missing);
    update_rules(reader, NULL);
    start_lap(reader);
    return &reader->source;
}
