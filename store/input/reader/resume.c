#include "store/input/reader/resume.h"

#include "store/table/type_lists.h"

enum {
    LEAST_ROWS_ABOVE = 64
};

Resume resume_begin(const DelimitedText *table, Cutter *cutter)
{
    const Bookmark *earlier = table->growth ? &table->growth->earlier : NULL;
    bool is_resumed = earlier && table->may_resume && earlier->line > cutter->line &&
                      earlier->line <= table->first_new_line && earlier->offset > cutter->offset;
    Cutter top = *cutter;
    if (is_resumed) {
        cutter->offset = earlier->offset;
        cutter->line = earlier->line;
    }
    return (Resume){.top = top, .next = *cutter, .bookmark = *cutter, .is_resumed = is_resumed};
}

void resume_pass(Resume *resume, const ParseJob *job)
{
    size_t rows = job->block->rows;
    resume->next.line = job->row_text.line;
    if (rows) {
        resume->last = resume->next;
        resume->last_row_line = job->block->lines[rows - 1];
    }
    /* Jobs of wide rows never have many. */
    size_t least = job->row_text.size > BLOCK_BYTES / 2 ? 2 : LEAST_ROWS_ABOVE;
    if (rows >= MIN(least, block_row_limit(job->layout->count) / 2) && !job->repeats->len)
        resume->bookmark = resume->next;
    resume->next.offset += (int64_t)job->row_text.size;
}

/* 0.05 in a column of percentages is in doubt only if the rows above have such as 5%. */
static bool lacks_stored_unit(const Layout *layout, const Evidence *evidence)
{
    for (size_t i = 0; i < layout->count; i++) {
        const UnitEvidence *units = &evidence->columns[i].units;
        if (layout->columns[i].unit && units->bare && !*units->first.name &&
            !(units->traits & AMOUNT_MULTIPLE) &&
            !type_listed(layout->settings, layout->columns[i].name))
            return true;
    }
    return false;
}

bool resume_agrees(const DelimitedText *table, const Layout *layout, const Rules *rules,
                   const Evidence *evidence)
{
    const Bookmark *earlier = &table->growth->earlier;
    g_autofree Rules *settled =
        g_memdup2(rules, sizeof *rules + evidence->count * sizeof rules->columns[0]);
    settled->time.order = earlier->date_order;
    for (size_t i = 0; i < evidence->count; i++)
        if (settled->columns[i].mark)
            settled->columns[i].mark = earlier->decimal_mark;
    return !rules_differ(settled, rules, evidence) &&
           !(earlier->has_units && lacks_stored_unit(layout, evidence));
}

/* 0 if the columns have different ones. */
static char common_mark(const Rules *rules, size_t count)
{
    bool points = false, commas = false;
    for (size_t i = 0; i < count; i++) {
        points |= rules->columns[i].mark == '.';
        commas |= rules->columns[i].mark == ',';
    }
    return (char)(!commas ? '.' : points ? '\0' : ',');
}

static bool note_footer(Resume *resume, const DelimitedText *table, GError **error)
{
    g_auto(RowText) rows = {0};
    Cutter *cutter = &resume->last;
    if (!cutter_next(cutter, (size_t)(resume->last_row_line - cutter->line + 1), &rows, error))
        return false;
    return cutter_is_done(cutter) ||
           growth_note_footer(table->growth, &table->payload, cutter->offset, error);
}

bool resume_finish(Resume *resume, const DelimitedText *table, int64_t end_line, const Rules *rules,
                   const Evidence *evidence, GError **error)
{
    Growth *growth = table->growth;
    if (!growth)
        return true;
    Bookmark *reached = &growth->reached;
    const Bookmark *earlier = &growth->earlier;
    reached->date_order = resume->is_resumed ? earlier->date_order : (int)rules->time.order;
    reached->decimal_mark =
        (char)(resume->is_resumed ? earlier->decimal_mark : common_mark(rules, evidence->count));
    reached->has_units = resume->is_resumed && earlier->has_units;
    for (size_t i = 0; i < evidence->count; i++)
        reached->has_units |= rules->columns[i].unit != NULL;
    reached->offset = resume->bookmark.offset;
    reached->line = reached->decimal_mark ? resume->bookmark.line : 0;

    g_auto(RowText) first_row = {0};
    Cutter top = resume->top;
    if ((!cutter_is_done(&top) && !cutter_next(&top, 1, &first_row, error)) ||
        !growth_note_shape(growth, &table->payload, top.offset, end_line - 1, error))
        return false;

    /* A file that was appended to has no footer, whatever its last line is. */
    bool was_appended_to = growth->has_grown && !earlier->text.size;
    bool ends_in_row = resume->last_row_line + 1 >= end_line;
    return !resume->last_row_line || ends_in_row || was_appended_to ||
           note_footer(resume, table, error);
}
