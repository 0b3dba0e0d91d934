#include "store/change/undo.h"

#include "store/table/key.h"

enum {
    SEGMENTS_KEPT_MAX = 100000 /* about 40 MB */
};

void undo_step_clear(UndoStep *step)
{
    version_free(step->version);
    diff_sides_clear(&step->sides);
}

static bool step_is_single(const UndoStep *step)
{
    return step->before && step->before == step->version->number - 1;
}

Interval undo_step_times(const UndoStep *step)
{
    return step_is_single(step) ? step->version->touched : INTERVAL_ALL;
}

/* A large retraction comes back to a step for each of its blocks. */
static Source *step_open(UndoHistory *history, UndoStep *step, const Footprint *footprint,
                         GError **error)
{
    DiffSides *sides = &step->sides;
    if (sides->after)
        return diff_open_within(sides, footprint, history->view);
    if (!diff_sides_open(sides, history->store, step->version->dataset, step->before,
                         step->version->number, error))
        return NULL;
    Source *diff = diff_open_within(sides, footprint, history->view);
    size_t segments =
        sides->after->segments->len + (step->before ? sides->before->segments->len : 0);
    if (history->segments_kept < SEGMENTS_KEPT_MAX)
        history->segments_kept += segments + 1;
    else
        diff_sides_clear(sides);
    return diff;
}

/* Some of the rows that the target changed, each once. */
typedef struct {
    const Schema *view;
    const Block *changes; /* the target's diff */
    Block *left;          /* the rows as the target left them; marked if it removed them */
    Footprint *footprint; /* of those */
    size_t *change_rows;  /* where each is in @changes */
    Block *now, *past;    /* as they are, and as they go back to; marked if they do not exist */
    bool *settled;        /* by row and then column, with existence as one more column */
    size_t unsettled;
    size_t *key_rows;    /* by row: the first that has its key */
    int64_t *changed_by; /* by such a row: the last standing version on the way to change the key */
    int64_t *known_at;   /* by row: the last of those that is known to have held the row */
    bool met_change;
} Undo;

static void undo_clear(Undo *undo)
{
    block_unref(undo->left);
    footprint_free(undo->footprint);
    block_unref(undo->now);
    block_unref(undo->past);
    g_free(undo->change_rows);
    g_free(undo->settled);
    g_free(undo->key_rows);
    g_free(undo->changed_by);
    g_free(undo->known_at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Undo, undo_clear)

/* Whether that row of a diff, which is not a MARK_BEFORE, wrote the column or its existence. */
static bool change_writes(const Block *changes, size_t row, size_t column)
{
    if (changes->marks[row] != MARK_AFTER)
        return true;
    return column < changes->count &&
           !vector_cells_equal(&changes->columns[column], row - 1, &changes->columns[column], row);
}

static Block *block_absent(const Block *like)
{
    Block *block = block_new(like->count, like->rows);
    block->rows = like->rows;
    memset(block_with_marks(block), MARK_REMOVED, like->rows);
    for (size_t i = 0; i < block->count; i++)
        vector_clear(&block->columns[i], block->rows);
    return block;
}

static void undo_begin(Undo *undo, const Schema *view, const Block *changes)
{
    g_autofree Pick *picks = g_new(Pick, changes->rows);
    *undo = (Undo){.view = view, .changes = changes, .change_rows = g_new0(size_t, changes->rows)};
    size_t rows = 0, width = view->count + 1;
    for (size_t row = 0; row < changes->rows; row++) {
        undo->change_rows[rows] = row;
        picks[rows] = (Pick){0, row};
        rows += changes->marks[row] != MARK_BEFORE;
    }
    undo->left = block_gather(&changes, 1, picks, rows);
    undo->footprint = footprint_of_rows(view, undo->left);
    undo->now = block_absent(undo->left);
    undo->past = block_absent(undo->left);
    undo->settled = g_malloc0_n(changes->rows, width);
    undo->unsettled = rows * width;
    undo->changed_by = g_new0(int64_t, changes->rows);
    undo->known_at = g_new0(int64_t, changes->rows);
    undo->key_rows = g_new0(size_t, changes->rows);
    for (size_t row = 1; row < rows; row++)
        undo->key_rows[row] = row_compare_key(view, undo->left, row - 1, undo->left, row)
                                  ? row
                                  : undo->key_rows[row - 1];
}

/* Takes what that change writes: into the past where that is not settled, or into the present. */
static void undo_take(Undo *undo, size_t row, const Block *changes, size_t at, bool present)
{
    Block *into = present ? undo->now : undo->past;
    size_t width = undo->view->count + 1;
    bool removes = changes->marks[at] == MARK_REMOVED;
    for (size_t column = 0; column < width; column++) {
        bool *settled = &undo->settled[row * width + column];
        if (*settled || !change_writes(changes, at, column))
            continue;
        if (column == changes->count)
            into->marks[row] = removes ? MARK_REMOVED : MARK_ADDED;
        else if (!removes)
            vector_set(&into->columns[column], row, vector_get(&changes->columns[column], at));
        *settled = !present;
        undo->unsettled -= !present;
    }
}

/* Our rows with the key of that change, if there are any, lie just before @row or start there. */
static void undo_note_key(Undo *undo, size_t row, const Block *changes, size_t at, int64_t version)
{
    for (size_t i = row ? row - 1 : 0; i <= row && i < undo->left->rows; i++)
        if (row_compare_key(undo->view, undo->left, i, changes, at) == 0) {
            undo->changed_by[undo->key_rows[i]] = version;
            undo->met_change = true;
        }
}

/*
 * Under `duplicates = keep`, say that a key has the rows A and B, and version 2 removes B. Version
 * 3 sends the key anew with only C, so its diff does not mention B. Even if 2 is retracted, B must
 * stay away, since 3 would have removed it. So a retracted removal counts in that case.
 */
static void undo_take_withdrawn(Undo *undo, size_t row, const Block *changes, size_t at)
{
    int64_t changed_by = undo->changed_by[undo->key_rows[row]];
    if (changes->marks[at] == MARK_ADDED)
        undo->known_at[row] = changed_by;
    else if (changes->marks[at] == MARK_REMOVED && undo->known_at[row] != changed_by)
        undo_take(undo, row, changes, at, false);
}

/* Goes through the diff of @step, or with NULL through the rows as they are. */
static bool undo_absorb(Undo *undo, UndoHistory *history, UndoStep *step, GError **error)
{
    g_autoptr(Source) diff =
        step_open(history, step ? step : &history->present, undo->footprint, error);
    size_t row = 0;
    for (Block *changes; diff && source_next(diff, &changes, error); block_unref(changes)) {
        if (!changes)
            return true;
        for (size_t at = 0; at < changes->rows; at++) {
            int order = -1;
            while (row < undo->left->rows &&
                   (order = row_compare(undo->view, undo->left, row, changes, at)) < 0)
                row++;
            if (step && step->stands)
                undo_note_key(undo, row, changes, at, step->version->number);
            if (order || changes->marks[at] == MARK_BEFORE)
                continue;
            if (!step || step->stands)
                undo_take(undo, row, changes, at, !step);
            else
                undo_take_withdrawn(undo, row, changes, at);
        }
    }
    return false;
}

static bool undo_look_back(Undo *undo, UndoHistory *history, GError **error)
{
    if (!undo_absorb(undo, history, NULL, error))
        return false;
    for (size_t i = 0; i < history->steps->len && undo->unsettled; i++) {
        UndoStep *step = &g_array_index(history->steps, UndoStep, i);
        if ((step->stands || undo->met_change) &&
            (!step_is_single(step) || footprint_is_touched(undo->footprint, step->version)) &&
            !undo_absorb(undo, history, step, error))
            return false;
    }
    return true;
}

/* Appends to @edits what that row must become, unless later work has taken it over. */
static void undo_decide(const Undo *undo, size_t row, Schema *result, Block *edits)
{
    bool was_removed = undo->left->marks[row] == MARK_REMOVED;
    bool is_absent = undo->now->marks[row] == MARK_REMOVED;
    bool existed = undo->past->marks[row] != MARK_REMOVED;
    if (was_removed != is_absent)
        return;

    size_t at = edits->rows++;
    bool holds_value = false;
    for (size_t column = 0; column < edits->count; column++) {
        char buffer[CELL_PRINT_MAX];
        Cell left = vector_get(&undo->left->columns[column], row);
        Cell cell = vector_get(&undo->now->columns[column], row);
        if (schema_is_key(undo->view, column)) {
            vector_set(&edits->columns[column], at, left);
            continue;
        }
        if (is_absent || (change_writes(undo->changes, undo->change_rows[row], column) &&
                          cell_equal(cell, left))) {
            cell = column_admit(&result->columns[column],
                                vector_get(&undo->past->columns[column], row), buffer);
        }
        holds_value |= cell.form != FORM_EMPTY;
        vector_set(&edits->columns[column], at, cell);
    }
    edits->times[at] = undo->left->times[row];
    block_with_ordinals(edits)[at] = block_ordinal(undo->left, row);
    block_with_marks(edits)[at] = existed || holds_value ? MARK_ADDED : MARK_REMOVED;
    edits->rows -= is_absent && edits->marks[at] == MARK_REMOVED;
}

Block *undo_changes(UndoHistory *history, const Block *changes, Schema *result, GError **error)
{
    g_auto(Undo) undo = {0};
    undo_begin(&undo, history->view, changes);
    if (!undo_look_back(&undo, history, error))
        return NULL;
    Block *edits = block_new(changes->count, undo.left->rows);
    for (size_t row = 0; row < undo.left->rows; row++)
        undo_decide(&undo, row, result, edits);
    return edits;
}
