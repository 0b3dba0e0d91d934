#include "store/change/merge/rows.h"

#include "store/base/progress.h"
#include "store/change/draft/apply.h"
#include "store/change/merge/conflict.h"
#include "store/select/footprint.h"
#include "store/select/pack.h"
#include "store/table/pairs.h"
#include "store/table/unit.h"

enum {
    /* The segments of a window are read once for so many blocks of changes. */
    BLOCKS_AT_ONCE = 8,
};

static const Cell EMPTY = {.form = FORM_EMPTY};

typedef struct {
    const Merge *merge;
    Draft *draft;
    Problems *conflicts;
    GPtrArray *segments;
    Schema *result;  /* the draft's schema, with any types that had to widen */
    int *in_changes; /* by column of the draft */
    int *in_draft;   /* by column of the changes */
    Batch *edits;
} Merger;

static void merger_clear(Merger *merger)
{
    g_clear_pointer(&merger->segments, g_ptr_array_unref);
    schema_unref(merger->result);
    g_free(merger->in_changes);
    g_free(merger->in_draft);
    batch_free(merger->edits);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Merger, merger_clear)

/* One key's row on each side, any of which may be NO_ROW. */
typedef struct {
    const Block *given;   /* a block of the changes */
    const Block *changes; /* the same, with the draft's columns */
    const Block *stored;  /* NULL if ours has no such row */
    int32_t base, theirs, ours;
    size_t key; /* a row of the changes that has the key */
} Triple;

/* One column of a Triple. A row that is absent has empty cells. */
typedef struct {
    Cell base, ours, theirs;
} Cells;

static Cell cell_at(const Block *block, size_t column, int32_t row)
{
    return row == NO_ROW ? EMPTY : vector_get(&block->columns[column], row);
}

static Cells triple_cells(const Merger *merger, const Triple *triple, size_t column)
{
    int given = merger->in_changes[column];
    bool lacked = given >= 0 && merger->merge->lacked && merger->merge->lacked[given];
    return (Cells){cell_at(triple->changes, column, triple->base),
                   cell_at(triple->stored, column, triple->ours),
                   cell_at(triple->changes, column, lacked ? triple->base : triple->theirs)};
}

static bool same_value(const Merger *merger, size_t column, Cell a, Cell b)
{
    if (a.form == FORM_EMPTY || b.form == FORM_EMPTY)
        return a.form == b.form;
    return type_values_equal(merger->draft->schema->columns[column].type, a, b);
}

static int64_t triple_line(const Merger *merger, const Triple *triple)
{
    const Block *sent = merger->merge->sent;
    const Schema *schema = merger->merge->changes->schema;
    if (!sent || !sent->lines)
        return 0;
    for (size_t row = block_find_row(schema, sent, 0, triple->given, triple->key);
         row < sent->rows && !row_compare_key(schema, sent, row, triple->given, triple->key); row++)
        if (!row_compare(schema, sent, row, triple->given, triple->key))
            return sent->lines[row];
    return 0;
}

static void triple_report(const Merger *merger, const Triple *triple, const char *column,
                          Cells cells, const char *reason)
{
    conflicts_add_cell(merger->conflicts,
                       &(CellConflict){merger->result, triple->changes, triple->key, column,
                                       triple->base == NO_ROW ? NULL : &cells.base,
                                       triple->ours == NO_ROW ? NULL : &cells.ours,
                                       triple->theirs == NO_ROW ? NULL : &cells.theirs, reason,
                                       merger->conflicts->count < PROBLEMS_LISTED
                                           ? triple_line(merger, triple)
                                           : 0});
}

/* Whether it holds values that the merge is about. */
static bool column_counts(const Merger *merger, size_t column)
{
    return !schema_is_key(merger->result, column) &&
           (merger->in_changes[column] >= 0 || !merger->merge->some_columns);
}

/* Whether the side that still has the row changed it. With @reports, each such cell conflicts. */
static bool triple_is_changed(const Merger *merger, const Triple *triple, bool reports)
{
    bool changed = false;
    for (size_t column = 0; column < merger->result->count; column++) {
        Cells cells = triple_cells(merger, triple, column);
        if (!column_counts(merger, column) ||
            same_value(merger, column, cells.base,
                       triple->ours == NO_ROW ? cells.theirs : cells.ours))
            continue;
        changed = true;
        if (reports)
            triple_report(merger, triple, merger->result->columns[column].name, cells, NULL);
    }
    return changed;
}

static void triple_report_dropped(const Merger *merger, const Triple *triple)
{
    for (size_t column = 0; column < triple->given->count; column++) {
        if (merger->in_draft[column] >= 0)
            continue;
        Cells cells = {cell_at(triple->given, column, triple->base), EMPTY,
                       cell_at(triple->given, column, triple->theirs)};
        if (cells.theirs.form != FORM_EMPTY && !cell_equal(cells.base, cells.theirs))
            triple_report(merger, triple, merger->merge->changes->schema->columns[column].name,
                          cells, "ours has dropped the column");
    }
}

/* Their cell as the column stores it, or ours if that wins over a value of another type or unit. */
static Cell cell_take(const Merger *merger, const Triple *triple, size_t column, Cells cells,
                      char buffer[CELL_PRINT_MAX])
{
    Column *own = &merger->result->columns[column], widened = *own;
    const Column *given = &merger->merge->changes->schema->columns[merger->in_changes[column]];
    bool is_filled = cells.theirs.form != FORM_EMPTY;
    if (own->type == TYPE_UNDECIDED && is_filled)
        column_take_type(&widened, given);
    Cell cell = column_admit(&widened, cells.theirs, buffer);
    bool is_retyped = widened.type != own->type && own->type != TYPE_UNDECIDED;
    if (is_retyped || (is_filled && own->unit != given->unit && units_clash(own, given))) {
        g_autofree char *reason =
            is_retyped ? g_strconcat("in ours, the column's type is ", type_name(own->type), NULL)
                       : g_strconcat("in ours, the column's unit is ", own->unit, NULL);
        triple_report(merger, triple, own->name, cells, reason);
        if (merger->merge->preference != PREFER_THEIRS)
            return cells.ours;
    }
    *own = widened;
    return cell;
}

/*
 * Rows that share a key are told apart only by their order, so the two sides' rows may stand for
 * different ones. Their cells must not be mixed.
 */
static bool triple_is_indivisible(const Merger *merger, const Triple *triple)
{
    return triple->ours != NO_ROW &&
           (merger->draft->settings->duplicates == DUPLICATES_KEEP ||
            block_ordinal(triple->changes, triple->key)) &&
           (triple->base == NO_ROW || triple_is_changed(merger, triple, false));
}

static bool theirs_wins(const Merger *merger, const Triple *triple, size_t column, Cells cells,
                        bool indivisible)
{
    if (merger->in_changes[column] < 0)
        return false;
    if (triple->ours == NO_ROW || (!indivisible && cell_equal(cells.ours, cells.base)))
        return !cell_equal(cells.theirs, cells.ours);
    if (same_value(merger, column, cells.theirs, cells.ours) ||
        (!indivisible && same_value(merger, column, cells.theirs, cells.base)))
        return false;
    if (!indivisible && same_value(merger, column, cells.ours, cells.base))
        return true;
    triple_report(merger, triple, merger->result->columns[column].name, cells,
                  indivisible ? "rows that may share a key merge only as a whole" : NULL);
    return merger->merge->preference == PREFER_THEIRS;
}

/* These two fill the next row of @edits but for its key, and say whether it is to be written. */

static bool triple_write(const Merger *merger, const Triple *triple, Block *edits)
{
    if (triple->ours == NO_ROW && triple->base != NO_ROW &&
        !(triple_is_changed(merger, triple, true) && merger->merge->preference == PREFER_THEIRS))
        return false;
    bool indivisible = triple_is_indivisible(merger, triple), differs = triple->ours == NO_ROW;
    for (size_t column = 0; column < edits->count; column++) {
        if (schema_is_key(merger->result, column))
            continue;
        char buffer[CELL_PRINT_MAX];
        Cells cells = triple_cells(merger, triple, column);
        bool wins = theirs_wins(merger, triple, column, cells, indivisible);
        vector_set(&edits->columns[column], edits->rows,
                   wins ? cell_take(merger, triple, column, cells, buffer) : cells.ours);
        differs |= wins;
    }
    edits->marks[edits->rows] = MARK_ADDED;
    return differs;
}

static bool triple_remove(const Merger *merger, const Triple *triple, Block *edits)
{
    if (triple->ours == NO_ROW ||
        (triple_is_changed(merger, triple, true) && merger->merge->preference != PREFER_THEIRS))
        return false;
    bool stays = false;
    for (size_t column = 0; column < edits->count; column++) {
        if (schema_is_key(merger->result, column))
            continue;
        Cell cell =
            column_counts(merger, column) ? EMPTY : cell_at(triple->stored, column, triple->ours);
        vector_set(&edits->columns[column], edits->rows, cell);
        stays |= cell.form != FORM_EMPTY;
    }
    edits->marks[edits->rows] = stays ? MARK_ADDED : MARK_REMOVED;
    return true;
}

static void triple_merge(const Merger *merger, const Triple *triple, Block *edits)
{
    Schema *schema = merger->result;
    triple_report_dropped(merger, triple);
    if (!(triple->theirs == NO_ROW ? triple_remove : triple_write)(merger, triple, edits))
        return;
    size_t at = edits->rows++;
    edits->times[at] = triple->changes->times[triple->key];
    if (triple->ours == NO_ROW && schema->time_name)
        schema->time.precision =
            MAX(schema->time.precision, time_precision_of(&schema->time, edits->times[at]));
    edits->ordinals[at] = block_ordinal(triple->changes, triple->key);
    for (const size_t *key = schema->keys; key < schema->keys + schema->key_count; key++)
        vector_set(&edits->columns[*key], at,
                   vector_get(&triple->changes->columns[*key], triple->key));
}

/* Where ours has the key of a row of the changes. */
typedef struct {
    const Block *block; /* NULL if nowhere */
    int32_t row;
} OurRow;

static void our_rows_note(const Schema *schema, const Block *changes, const Block *stored,
                          OurRow *ours)
{
    for (size_t row = 0, at = 0; row < stored->rows; row++) {
        at = block_find_row(schema, changes, at, stored, row);
        while (at < changes->rows && row_compare(schema, changes, at, stored, row) < 0)
            at++;
        if (at < changes->rows && row_compare(schema, changes, at, stored, row) == 0)
            ours[at] = (OurRow){stored, (int32_t)row};
    }
}

/* Reads our rows that have a key of @changes, and returns the blocks that @ours point into. */
static GPtrArray *ours_read(const Merger *merger, const Block *changes, OurRow *ours,
                            GError **error)
{
    const Schema *schema = merger->draft->schema;
    g_autoptr(Footprint) footprint = footprint_of_rows(schema, changes);
    g_autoptr(GPtrArray) segments = footprint_segments(footprint, merger->segments);
    g_autoptr(Schema) key_view = schema_of_keys(schema);
    g_autofree int *key_columns = schema_pair(key_view, schema);
    g_autoptr(Block) keys = block_arrange(changes, key_columns, key_view->count);
    g_autoptr(GPtrArray) blocks = blocks_new();
    for (size_t i = 0; i < segments->len; i++) {
        const Segment *segment = segments->pdata[i];
        g_autoptr(Block) within = block_within(keys, segment->times.from, segment->times.to);
        Block *stored = cancel_check(error) ? segment_read_keys(merger->draft->store, segment,
                                                                schema, within, error)
                                            : NULL;
        if (!stored)
            return NULL;
        g_ptr_array_add(blocks, stored);
        our_rows_note(schema, changes, stored, ours);
    }
    return g_steal_pointer(&blocks);
}

static Block *edits_new(const Schema *schema)
{
    Block *edits = block_new(schema->count, block_row_limit(schema->count));
    block_with_marks(edits);
    block_with_ordinals(edits);
    return edits;
}

/* A merge that will be refused goes on only to list its conflicts. */
static bool merger_is_refused(const Merger *merger)
{
    return merger->conflicts->count && merger->merge->preference == PREFER_NEITHER;
}

static bool merger_keep(const Merger *merger, const Block *edits, GError **error)
{
    return !edits->rows || merger_is_refused(merger) || batch_add(merger->edits, edits, error);
}

static bool merger_take(const Merger *merger, const Block *given, GError **error)
{
    const Schema *schema = merger->draft->schema;
    g_autoptr(Block) changes = block_arrange(given, merger->in_changes, schema->count);
    g_autofree OurRow *ours = g_new0(OurRow, changes->rows);
    g_autoptr(GPtrArray) stored = ours_read(merger, changes, ours, error);
    if (!stored)
        return false;
    g_autoptr(Block) edits = edits_new(schema);
    for (int32_t row = 0; row < (int32_t)changes->rows; row++) {
        RowMark mark = block_mark(given, row);
        if (mark == MARK_AFTER)
            continue;
        Triple triple = {given,
                         changes,
                         ours[row].block,
                         .base = mark == MARK_ADDED ? NO_ROW : row,
                         .theirs = mark == MARK_REMOVED ? NO_ROW : row + (mark == MARK_BEFORE),
                         .ours = ours[row].block ? ours[row].row : NO_ROW,
                         .key = row};
        triple_merge(merger, &triple, edits);
        if (edits->rows < block_row_limit(schema->count) && block_text_bytes(edits) < BLOCK_BYTES)
            continue;
        g_autoptr(Block) full = edits;
        edits = edits_new(schema);
        if (!merger_keep(merger, full, error))
            return false;
    }
    return merger_keep(merger, edits, error);
}

/* Takes @block in pieces that are not too large with all of the draft's columns. */
static bool merger_take_pieces(const Merger *merger, const Block *block, GError **error)
{
    size_t limit = BLOCKS_AT_ONCE * block_row_limit(merger->result->count);
    for (size_t first = 0, end; first < block->rows; first = end) {
        end = MIN(first + limit, block->rows);
        end += block_mark(block, end - 1) == MARK_BEFORE;
        g_autoptr(Block) piece = block_slice(block, first, end - first);
        if (!merger_take(merger, piece, error))
            return false;
    }
    return true;
}

/* The blocks of a source that stays its owner's. */
typedef struct {
    Source source;
    Source *lent;
} Loan;

static bool loan_next(Source *source, Block **block, GError **error)
{
    return source_next(((Loan *)source)->lent, block, error);
}

static void loan_free(Source *source)
{
    g_free(source);
}

static bool merger_take_all(const Merger *merger, GError **error)
{
    Loan *loan = g_new(Loan, 1);
    *loan = (Loan){{.schema = schema_ref(merger->merge->changes->schema),
                    .next = loan_next,
                    .free = loan_free},
                   merger->merge->changes};
    g_autoptr(Source) changes = pack_open_large(&loan->source, BLOCKS_AT_ONCE);
    int64_t rows = 0;
    for (Block *next; source_next(changes, &next, error);) {
        g_autoptr(Block) block = next;
        if (!block)
            return true;
        if (!merger_take_pieces(merger, block, error))
            break;
        progress_report("Rows compared", rows += (int64_t)block->rows, 0);
    }
    return false;
}

bool merge_rows_listing(Draft *draft, const Merge *merge, Spill *spill, Problems *conflicts,
                        GError **error)
{
    const Schema *given = merge->changes->schema;
    g_auto(Merger) merger = {merge,
                             draft,
                             conflicts,
                             draft_segments(draft, error),
                             schema_copy(draft->schema),
                             schema_pair(draft->schema, given),
                             schema_pair(given, draft->schema),
                             batch_new(draft->schema, DUPLICATES_KEEP, spill)};
    merger.edits->edits = true;
    if (!merger.segments || !merger_take_all(&merger, error) || !batch_finish(merger.edits, error))
        return false;
    if (!merger.edits->rows || merger_is_refused(&merger))
        return true;
    g_auto(PatchStats) stats = stats_new(merger.result);
    if (!draft_apply(draft, merger.edits, merger.result, CELLS_ALL, INTERVAL_NONE, &stats, error))
        return false;
    /* Our own cells went into the edits only to make whole rows. Nobody sent them. */
    draft->resent = (Spans){0};
    draft->counts.unchanged = 0;
    return true;
}

bool merge_rows(Draft *draft, const Merge *merge, Spill *spill, GError **error)
{
    if (!schema_same_key(draft->schema, merge->changes->schema))
        return fail(error, ERROR_CONFLICT,
                    "%s: the dataset's keys or timezone have changed since, so the rows cannot be "
                    "paired",
                    merge->name);
    g_auto(Problems) conflicts = {0};
    return merge_rows_listing(draft, merge, spill, &conflicts, error) &&
           (merge->preference != PREFER_NEITHER ||
            problems_check(&conflicts, ERROR_CONFLICT, merge->name, error));
}
