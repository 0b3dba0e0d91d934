/* Splits a stretch, sets aside the lines that are no rows, and reads the rest column by column. */
#include "store/input/reader/parse_job.h"

#include "store/input/layout/non_data.h"
#include "store/input/typing/convert.h"

ParseJob *parse_job_new(const Layout *layout, const Missing *missing)
{
    ParseJob *job = g_new(ParseJob, 1);
    *job = (ParseJob){.layout = layout,
                      .missing = missing,
                      .repeats = g_array_new(false, false, sizeof(OddTime)),
                      .evidence = evidence_new(layout->count)};
    return job;
}

void parse_job_free(ParseJob *job)
{
    row_text_clear(&job->row_text);
    fields_clear(&job->fields);
    g_clear_pointer(&job->typed.block, block_unref);
    g_clear_pointer(&job->block, block_unref);
    g_array_unref(job->repeats);
    evidence_free(job->evidence);
    faults_clear(&job->faults);
    faults_clear(&job->notes);
    g_free(job);
}

static bool has_whole_width(const Layout *layout, const Row *row)
{
    return row->count >= layout->least_fields && row->count <= layout->most_fields;
}

static bool is_repeat(const Layout *layout, const SampleRow *line)
{
    g_autofree char *signature = sample_row_signature(line);
    return g_hash_table_contains(layout->preamble, signature);
}

/* Why a line is left out, or SKIPPED_COUNT if it is a row. */
static Skipped judge_line(const ParseJob *job, const Row *row, const SampleRow *line)
{
    const Layout *layout = job->layout;
    bool timed = layout->time.count;
    if (timed ? line->blank : !line->filled)
        return SKIPPED_BLANK;
    if (is_repeat(layout, line))
        return SKIPPED_REPEAT;
    /* Rows that came with their names have no remarks among them. */
    if (!timed || row_is_timed(line, &layout->time) ||
        (layout->dialect.generated && !layout->header_line))
        return SKIPPED_COUNT;
    if (row->line == layout->total_line)
        return SKIPPED_NOTE;
    if (line->comment)
        return SKIPPED_COMMENT;
    return row_is_closing_note(line, &layout->time, has_whole_width(layout, row)) ? SKIPPED_NOTE
                                                                                  : SKIPPED_COUNT;
}

static void add_timeless_fault(const ParseJob *job, const Row *row, Faults *faults)
{
    const Layout *layout = job->layout;
    Text text = fields_get(&job->fields, row, layout->time.fields[0]);
    if (text.length)
        faults_add(faults, row->line, layout->time_source, text,
                   "is not a time; remove the line, or start it with #");
    else
        faults_add(faults, row->line, layout->time_source, NO_CELL, "the row has no time");
}

/* For a line that does not plainly start a time. True if it is left out. */
static bool skip_non_data(ParseJob *job, const Row *row)
{
    g_autoptr(SampleRow) line = sample_row_new(&job->fields, row);
    Skipped reason = judge_line(job, row, line);
    if (reason == SKIPPED_NOTE)
        add_timeless_fault(job, row, &job->notes);
    if (reason != SKIPPED_COUNT)
        job->skipped[reason]++;
    return reason != SKIPPED_COUNT;
}

/* For a row with a field that has no name. @cell may be NO_CELL. */
static void add_unnamed_fault(ParseJob *job, const Row *row, Text cell, const char *cause)
{
    /* Only the first faults are shown, and the advice is long. */
    bool shown = job->faults.count < PROBLEMS_LISTED;
    g_autofree char *advice = shown ? layout_advise_names(job->layout, row->count) : NULL;
    faults_add(&job->faults, row->line, NULL, cell, "%s %s", cause, advice ?: "name it");
}

static bool check_unnamed(ParseJob *job, const Row *row, size_t field)
{
    Text text = fields_get(&job->fields, row, field);
    if (!text.length)
        return true;
    g_autofree char *cause = g_strdup_printf(
        "is in field %zu, which has no name in the header; if that is a column,", field + 1);
    add_unnamed_fault(job, row, text, cause);
    return false;
}

static bool check_row_number(ParseJob *job, const Row *row)
{
    Text text = fields_get(&job->fields, row, 0);
    if (cell_parse(text.bytes, text.length).form == FORM_INTEGER || text_is_numeral(text))
        return true;
    add_unnamed_fault(
        job, row, text,
        "is not a row number, as the unnamed first field is in earlier rows; to keep that column,");
    return false;
}

static void add_width_fault(ParseJob *job, const Row *row)
{
    const Layout *layout = job->layout;
    g_autofree char *cause = g_strdup_printf(
        "expected %zu fields, found %u; %s", layout->named_fields, row->count,
        row->count > layout->most_fields
            ? "quote any cell that holds the separator, or if there are more columns,"
        : layout->dialect.separator == ' ' && !layout->dialect.alignment
            ? "spaces do not show which cell is empty, so write NA in it"
            : "if its last cells are empty, set `short_rows = pad`");
    if (row->count > layout->most_fields)
        add_unnamed_fault(job, row, NO_CELL, cause);
    else
        faults_add(&job->faults, row->line, NULL, NO_CELL, "%s", cause);
}

static bool check_row(ParseJob *job, const Row *row)
{
    const Layout *layout = job->layout;
    if (!has_whole_width(layout, row)) {
        add_width_fault(job, row);
        return false;
    }
    for (size_t field = layout->named_fields; field < row->count; field++) {
        if (!check_unnamed(job, row, field))
            return false;
    }
    for (size_t i = 0; i < layout->spacers->len; i++) {
        if (!check_unnamed(job, row, g_array_index(layout->spacers, size_t, i)))
            return false;
    }
    if (layout->time.count && !fields_get(&job->fields, row, layout->time.fields[0]).length) {
        add_timeless_fault(job, row, &job->faults);
        return false;
    }
    return !layout->row_numbers || check_row_number(job, row);
}

/* Whether @time, such as "Mar 5 2024", is much like @last, that of the row above. */
static bool resembles(Text time, Text last)
{
    const size_t start = 3;
    if (time.length <= start || last.length <= start || memcmp(time.bytes, last.bytes, start) != 0)
        return false;
    char end = time.bytes[time.length - 1], last_end = last.bytes[last.length - 1];
    return g_ascii_isdigit(end) ? g_ascii_isdigit(last_end)
                                : end == last_end && time.length == last.length;
}

static inline bool is_digits(Text text)
{
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned)(text.bytes[i] - '0') > 9)
            return false;
    }
    return text.length;
}

/* Keeps only the rows that can be read. */
static void sift_rows(ParseJob *job)
{
    const Layout *layout = job->layout;
    Fields *fields = &job->fields;
    const bool timed = layout->time.count, simple = !layout->spacers->len;
    const size_t time_field = layout->time.fields[0], width = layout->named_fields;
    size_t kept = 0;
    Text last = {0};
    for (size_t i = 0; i < fields->row_count; i++) {
        const Row *row = &fields->rows[i];
        Text time = fields_get(fields, row, time_field);
        bool plain =
            timed && time.length && ((unsigned)(time.bytes[0] - '0') < 10 || resembles(time, last));
        if (!plain && skip_non_data(job, row))
            continue;
        job->has_rows = true;
        last = time;
        if (job->notes.count)
            faults_move(&job->faults, &job->notes);
        if ((plain && simple && row->count == width &&
             (!layout->row_numbers || is_digits(fields_get(fields, row, 0)))) ||
            check_row(job, row))
            fields->rows[kept++] = *row;
    }
    fields->row_count = kept;
}

static Block *read_rows(ParseJob *job)
{
    const Layout *layout = job->layout;
    const Fields *fields = &job->fields;
    Block *block = block_new(layout->count, fields->row_count);
    int64_t *lines = block_with_lines(block);
    TimeReader times = {.layout = layout,
                        .rule = &job->rules->time,
                        .evidence = &job->evidence->time,
                        .odd_times = job->repeats};
    for (size_t first = 0; first < fields->row_count; first += RUN_ROWS) {
        RowRun run = {fields, fields->rows + first, MIN(RUN_ROWS, fields->row_count - first), first,
                      &job->faults};
        for (size_t i = 0; i < run.count; i++)
            lines[first + i] = run.rows[i].line;
        times_read(&times, &run, block->times);
        for (size_t i = 0; i < layout->count; i++)
            cells_read(&run, &layout->columns[i], job->rules->columns[i], job->missing,
                       &block->columns[i], &job->evidence->columns[i]);
    }
    block->rows = fields->row_count;
    return block;
}

static Block *take_rows(ParseJob *job)
{
    const TypedBlock *typed = &job->typed;
    Block *block = block_new(job->layout->count, typed->block->rows);
    int64_t *lines = block_with_lines(block);
    for (size_t row = 0; row < typed->block->rows; row++)
        lines[row] = typed->line + (int64_t)row;
    TimeReader times = {job->layout, &job->rules->time, &job->evidence->time,
                        .odd_times = job->repeats};
    typed_block_read_times(typed, &times, &job->fields, block->times, &job->faults);
    typed_block_read_cells(typed, job->layout, job->rules, job->missing, block, job->evidence,
                           &job->faults);
    block->rows = typed->block->rows;
    job->has_rows = true;
    return block;
}

static Block *parse_rows(ParseJob *job)
{
    g_autoptr(GError) cause = NULL;
    job->broken =
        !(job->typed.input
              ? typed_block_print(&job->typed, job->layout, &job->fields, &cause)
              : fields_split(&job->fields, &job->row_text, &job->layout->dialect, &cause));
    if (job->broken)
        faults_add(&job->faults, job->fields.failed_line, NULL, NO_CELL, "%s", cause->message);
    sift_rows(job);
    return read_rows(job);
}

static Block *make_block(ParseJob *job)
{
    if (!job->typed.input)
        return parse_rows(job);
    job->broken = !typed_block_check(&job->typed, &job->faults);
    Block *block = job->broken ? block_new(job->layout->count, 0)
                   : typed_block_is_plain(&job->typed, job->layout) ? take_rows(job)
                                                                    : parse_rows(job);
    g_clear_pointer(&job->typed.block, block_unref);
    return block;
}

static void leave_out_lost_hour(ParseJob *job, const OddTime *odd)
{
    size_t row = odd->row;
    const Layout *layout = job->layout;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->columns[i].key || job->block->columns[i].forms[row] == FORM_EMPTY)
            continue;
        g_autofree char *advice = odd_time_advice(odd);
        faults_add(&job->faults, job->block->lines[row], layout->time_source,
                   fields_get(&job->fields, &job->fields.rows[row], layout->time.fields[0]),
                   "is in the hour that the clocks of %s skipped; %s", zone_name(odd->zone),
                   advice);
        return;
    }
    job->skipped[SKIPPED_LOST_HOUR]++;
}

/* Leaves only the repeated times in the job's list, under their rows' new numbers. */
static void drop_lost_hours(ParseJob *job)
{
    Block *block = job->block;
    g_autofree Pick *picks = g_new(Pick, block->rows);
    OddTime *odd = (OddTime *)job->repeats->data;
    size_t kept = 0, next = 0, repeats = 0;
    for (size_t row = 0; row < block->rows; row++) {
        if (next < job->repeats->len && odd[next].row == row) {
            OddTime time = odd[next++];
            if (!time.shift) {
                leave_out_lost_hour(job, &time);
                continue;
            }
            time.row = kept;
            odd[repeats++] = time;
        }
        picks[kept++] = (Pick){0, row};
    }
    g_array_set_size(job->repeats, repeats);
    if (kept < block->rows) {
        job->block = block_gather((const Block *const *)&block, 1, picks, kept);
        block_unref(block);
    }
}

void parse_job_run(void *data)
{
    ParseJob *job = data;
    job->has_rows = false;
    memset(job->skipped, 0, sizeof job->skipped);
    g_array_set_size(job->repeats, 0);

    job->block = make_block(job);
    for (size_t i = 0; i < job->layout->count; i++)
        cells_convert(job->layout, i, &job->rules->columns[i], job->missing, job->block,
                      &job->evidence->columns[i].target, &job->faults);
    if (job->repeats->len)
        drop_lost_hours(job);
}
