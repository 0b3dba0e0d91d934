/* Splits a stretch, sets aside the lines that are no rows, and reads the rest column by column. */
#include "store/input/piece.h"

#include "store/input/aside.h"

Piece *piece_new(const Layout *layout, const Missing *missing)
{
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){.layout = layout,
                     .missing = missing,
                     .repeats = g_array_new(false, false, sizeof(OddTime)),
                     .evidence = evidence_new(layout->count)};
    return piece;
}

void piece_free(Piece *piece)
{
    stretch_clear(&piece->stretch);
    fields_clear(&piece->fields);
    g_clear_pointer(&piece->block, block_unref);
    g_array_unref(piece->repeats);
    evidence_free(piece->evidence);
    faults_clear(&piece->faults);
    faults_clear(&piece->notes);
    g_free(piece);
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
static Skipped judge_line(const Piece *piece, const Row *row, const SampleRow *line)
{
    const Layout *layout = piece->layout;
    bool timed = layout->time.count;
    if (timed ? line->blank : !line->filled)
        return SKIPPED_BLANK;
    if (is_repeat(layout, line))
        return SKIPPED_REPEAT;
    /* Rows that came with their names have no remarks among them. */
    if (!timed || row_is_timed(line, &layout->time) ||
        (layout->dialect.spooled && !layout->header_line))
        return SKIPPED_COUNT;
    if (line->comment)
        return SKIPPED_COMMENT;
    return row_is_closing_note(line, &layout->time, has_whole_width(layout, row)) ? SKIPPED_NOTE
                                                                                  : SKIPPED_COUNT;
}

static void add_timeless_fault(const Piece *piece, const Row *row, Faults *faults)
{
    const Layout *layout = piece->layout;
    Text text = fields_get(&piece->fields, row, layout->time.fields[0]);
    if (text.length)
        faults_add(faults, row->line, layout->time_source, text,
                   "is not a time; remove the line, or start it with #");
    else
        faults_add(faults, row->line, layout->time_source, NO_CELL, "the row has no time");
}

/* For a line that does not plainly start a time. True if it is left out. */
static bool set_aside(Piece *piece, const Row *row)
{
    g_autoptr(SampleRow) line = sample_row_new(&piece->fields, row);
    Skipped reason = judge_line(piece, row, line);
    if (reason == SKIPPED_NOTE)
        add_timeless_fault(piece, row, &piece->notes);
    if (reason != SKIPPED_COUNT)
        piece->skipped[reason]++;
    return reason != SKIPPED_COUNT;
}

static bool check_unnamed(Piece *piece, const Row *row, size_t field)
{
    Text text = fields_get(&piece->fields, row, field);
    if (text.length)
        faults_add(
            &piece->faults, row->line, NULL, text,
            "is in field %zu, which has no name in the header; name it there, or with `names`",
            field + 1);
    return !text.length;
}

static bool check_row_number(Piece *piece, const Row *row)
{
    Text text = fields_get(&piece->fields, row, 0);
    if (cell_parse(text.bytes, text.length).form == FORM_INTEGER || text_is_numeral(text))
        return true;
    faults_add(&piece->faults, row->line, NULL, text,
               "is not a row number, as the unnamed first field is in earlier rows; name that "
               "column in the header, or with `names`");
    return false;
}

static bool check_row(Piece *piece, const Row *row)
{
    const Layout *layout = piece->layout;
    if (!has_whole_width(layout, row)) {
        faults_add(
            &piece->faults, row->line, NULL, NO_CELL, "expected %zu fields, found %u; %s",
            layout->named_fields, row->count,
            row->count < layout->least_fields
                ? "if its last cells are empty, set `short_rows = pad`"
                : "quote any cell that holds the separator, or name all columns with `names`");
        return false;
    }
    for (size_t field = layout->named_fields; field < row->count; field++) {
        if (!check_unnamed(piece, row, field))
            return false;
    }
    for (size_t i = 0; i < layout->spacers->len; i++) {
        if (!check_unnamed(piece, row, g_array_index(layout->spacers, size_t, i)))
            return false;
    }
    if (layout->time.count && !fields_get(&piece->fields, row, layout->time.fields[0]).length) {
        add_timeless_fault(piece, row, &piece->faults);
        return false;
    }
    return !layout->row_numbers || check_row_number(piece, row);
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

/* Keeps only the rows that can be read. */
static void sift_rows(Piece *piece)
{
    const Layout *layout = piece->layout;
    Fields *fields = &piece->fields;
    const bool timed = layout->time.count, simple = !layout->spacers->len && !layout->row_numbers;
    const size_t time_field = layout->time.fields[0], width = layout->named_fields;
    size_t kept = 0;
    Text last = {0};
    for (size_t i = 0; i < fields->row_count; i++) {
        const Row *row = &fields->rows[i];
        Text time = fields_get(fields, row, time_field);
        bool plain =
            timed && time.length && ((unsigned)(time.bytes[0] - '0') < 10 || resembles(time, last));
        if (!plain && set_aside(piece, row))
            continue;
        piece->has_rows = true;
        last = time;
        if (piece->notes.count)
            faults_move(&piece->faults, &piece->notes);
        if ((plain && simple && row->count == width) || check_row(piece, row))
            fields->rows[kept++] = *row;
    }
    fields->row_count = kept;
}

static Block *read_rows(Piece *piece)
{
    const Layout *layout = piece->layout;
    const Fields *fields = &piece->fields;
    Block *block = block_new(layout->count, fields->row_count);
    int64_t *lines = block_with_lines(block);
    TimeReader times = {.layout = layout,
                        .rule = &piece->rules->time,
                        .evidence = &piece->evidence->time,
                        .odd_times = piece->repeats};
    for (size_t first = 0; first < fields->row_count; first += RUN_ROWS) {
        RowRun run = {fields, fields->rows + first, MIN(RUN_ROWS, fields->row_count - first), first,
                      &piece->faults};
        for (size_t i = 0; i < run.count; i++)
            lines[first + i] = run.rows[i].line;
        times_read(&times, &run, block->times);
        for (size_t i = 0; i < layout->count; i++)
            cells_read(&run, &layout->columns[i], piece->rules->columns[i], piece->missing,
                       &block->columns[i], &piece->evidence->columns[i]);
    }
    block->rows = fields->row_count;
    return block;
}

static void leave_out_lost_hour(Piece *piece, size_t row)
{
    const Layout *layout = piece->layout;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->columns[i].key || piece->block->columns[i].forms[row] == FORM_EMPTY)
            continue;
        faults_add(&piece->faults, piece->block->lines[row], layout->time_source,
                   fields_get(&piece->fields, &piece->fields.rows[row], layout->time.fields[0]),
                   "is in the hour that the clocks of %s skipped; if the file keeps one offset "
                   "all year, give that, as in `timezone = +01:00`",
                   zone_name(piece->rules->time.format.zone));
        return;
    }
    piece->skipped[SKIPPED_LOST_HOUR]++;
}

/* Leaves only the repeated times in the piece's list, under their rows' new numbers. */
static void drop_lost_hours(Piece *piece)
{
    Block *block = piece->block;
    g_autofree Pick *picks = g_new(Pick, block->rows);
    OddTime *odd = (OddTime *)piece->repeats->data;
    size_t kept = 0, next = 0, repeats = 0;
    for (size_t row = 0; row < block->rows; row++) {
        if (next < piece->repeats->len && odd[next].row == row) {
            int64_t shift = odd[next++].shift;
            if (!shift) {
                leave_out_lost_hour(piece, row);
                continue;
            }
            odd[repeats++] = (OddTime){kept, shift};
        }
        picks[kept++] = (Pick){0, row};
    }
    g_array_set_size(piece->repeats, repeats);
    if (kept < block->rows) {
        piece->block = block_gather((const Block *const *)&block, 1, picks, kept);
        block_unref(block);
    }
}

void piece_read(void *data)
{
    Piece *piece = data;
    g_autoptr(GError) cause = NULL;
    piece->has_rows = false;
    memset(piece->skipped, 0, sizeof piece->skipped);
    g_array_set_size(piece->repeats, 0);

    piece->broken = !fields_split(&piece->fields, &piece->stretch, &piece->layout->dialect, &cause);
    if (piece->broken)
        faults_add(&piece->faults, piece->fields.failed_line, NULL, NO_CELL, "%s", cause->message);
    sift_rows(piece);
    piece->block = read_rows(piece);
    if (piece->repeats->len)
        drop_lost_hours(piece);
}
