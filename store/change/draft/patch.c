#include "store/change/draft/patch.h"

#include "store/base/problems.h"
#include "store/chunk/texts.h"
#include "store/select/filter.h"
#include "store/table/cell_print.h"
#include "store/table/key.h"
#include "store/table/pairs.h"
#include "store/value/number.h"
#include "store/value/shortest.h"

/* What becomes of a pair of rows. */
enum {
    FATE_COMPARED = 1 << 0, /* both rows exist, and their cells decide */
    FATE_WRITTEN = 1 << 1,
    FATE_REMOVED = 1 << 2,
    FATE_CLASHES = 1 << 3,
    FATE_RESENT = 1 << 4,  /* it sent a stored value again */
    FATE_LOSES = 1 << 5,   /* it had a value in a column that is dropped */
    FATE_EMPTIED = 1 << 6, /* it loses its values in the scope's columns, and keeps others */
};

typedef struct {
    const PatchRule *rule;
    const Block *stored, *sent;
    Pair *pairs;
    uint8_t *fates;
    size_t count;
    PatchStats *stats;
} Match;

static void clash_free(void *data)
{
    Clash *clash = data;
    block_unref(clash->row);
    g_free(clash->sent);
    g_free(clash);
}

PatchStats stats_new(const Schema *schema)
{
    return (PatchStats){.touched = INTERVAL_NONE,
                        .overwritten_times = INTERVAL_NONE,
                        .clashes = g_ptr_array_new_with_free_func(clash_free),
                        .overwritten = g_new0(int64_t, schema->count + 1)};
}

void stats_clear(PatchStats *stats)
{
    g_clear_pointer(&stats->clashes, g_ptr_array_unref);
    g_clear_pointer(&stats->overwritten, g_free);
}

void stats_move(PatchStats *stats, PatchStats *from, const Schema *schema)
{
    stats->counts.added += from->counts.added;
    stats->counts.changed += from->counts.changed;
    stats->counts.removed += from->counts.removed;
    stats->counts.unchanged += from->counts.unchanged;
    stats->touched = interval_join(stats->touched, from->touched);
    spans_join(&stats->resent, &from->resent);
    stats->overwritten_times = interval_join(stats->overwritten_times, from->overwritten_times);
    stats->emptied += from->emptied;
    stats->ambiguous += from->ambiguous;
    stats->clash_count += from->clash_count;
    while (from->clashes->len && stats->clashes->len < PROBLEMS_LISTED)
        g_ptr_array_add(stats->clashes, g_ptr_array_steal_index(from->clashes, 0));
    for (size_t i = 0; i < schema->count; i++)
        stats->overwritten[i] += from->overwritten[i];
}

/* What can be told without looking at the cells. */
static void fates_from_keys(Match *match, size_t named_rows)
{
    const PatchRule *rule = match->rule;
    g_autofree bool *spared =
        rule->series ? conditions_unmet(rule->series, rule->schema, match->stored) : NULL;
    bool by_cell = rule->cells == CELLS_FILLED || rule->cells == CELLS_GAPS ||
                   (rule->scoped && rule->cells != CELLS_NONE);
    int32_t last_sent = NO_ROW;
    for (size_t i = 0; i < match->count; i++) {
        Pair pair = match->pairs[i];
        if (pair.new != NO_ROW) {
            last_sent = pair.new;
            if (rule->cells == CELLS_NONE || block_mark(match->sent, pair.new) == MARK_REMOVED)
                match->fates[i] = pair.old != NO_ROW ? FATE_REMOVED : 0;
            else
                match->fates[i] = pair.old != NO_ROW ? FATE_COMPARED : FATE_WRITTEN;
            continue;
        }
        bool named = rule->whole_keys && block_ordinal(match->stored, pair.old) &&
                     (last_sent == NO_ROW ? (size_t)pair.old < named_rows
                                          : row_compare_key(rule->schema, match->stored, pair.old,
                                                            match->sent, last_sent) == 0);
        match->stats->ambiguous += named && by_cell;
        bool cleared = interval_holds(rule->cleared, match->stored->times[pair.old]) &&
                       !(spared && spared[pair.old]);
        match->fates[i] = named || cleared ? FATE_REMOVED : 0;
    }
}

/* Within a scope of columns, a row that would be removed only loses its values in those. */
static void fates_from_scope(Match *match)
{
    const Schema *schema = match->rule->schema;
    for (size_t i = 0; i < match->count; i++) {
        if (match->fates[i] != FATE_REMOVED)
            continue;
        bool loses = false, keeps = false;
        for (size_t column = 0; column < schema->count && !(loses && keeps); column++)
            if (match->stored->columns[column].forms[match->pairs[i].old] != FORM_EMPTY &&
                !schema_is_key(schema, column))
                *(match->rule->scoped[column] ? &loses : &keeps) = true;
        match->fates[i] = !loses ? 0 : keeps ? FATE_EMPTIED : FATE_REMOVED;
    }
}

static bool empty_cell_erases(const Match *match, size_t column, Pair pair)
{
    const PatchRule *rule = match->rule;
    return rule_erases(rule, column) ||
           (rule->column_sets &&
            ((const bool *)rule->column_sets->pdata[match->sent->lines[pair.new]])[column]);
}

static bool value_stands(const PatchRule *rule, size_t column, Cell stored, Cell sent)
{
    if (rule->schema->columns[column].type == TYPE_BOOLEAN)
        return type_values_equal(TYPE_BOOLEAN, stored, sent);
    if (rule->may_be_doubles && shortest_stands_for(sent, stored))
        return true;
    return number_respells(stored, sent) &&
           (number_equal(stored, sent) || (rule->rounding && rounding_is_possible(rule->rounding)));
}

/* FATE_WRITTEN, FATE_CLASHES, FATE_RESENT or 0, for one cell of two rows with the same key. */
static inline uint8_t cell_fate(const Match *match, size_t column, Pair pair)
{
    const PatchRule *rule = match->rule;
    const Vector *stored = &match->stored->columns[column], *sent = &match->sent->columns[column];
    if (sent->forms[pair.new] == FORM_EMPTY)
        return stored->forms[pair.old] != FORM_EMPTY && empty_cell_erases(match, column, pair)
                   ? FATE_WRITTEN
                   : 0;
    if (vector_cells_equal(stored, pair.old, sent, pair.new))
        return FATE_RESENT;
    if (stored->forms[pair.old] == FORM_EMPTY)
        return FATE_WRITTEN;
    if (rule->by_value[column] &&
        value_stands(rule, column, vector_get(stored, pair.old), vector_get(sent, pair.new)))
        return FATE_RESENT;
    return rule->cells == CELLS_GAPS ? FATE_CLASHES : FATE_WRITTEN;
}

/* Forgets the stored rows that stay as they are, so that a small change takes few steps. */
static void pairs_drop_untouched(Match *match)
{
    size_t kept = 0;
    for (size_t i = 0; i < match->count; i++) {
        match->pairs[kept] = match->pairs[i];
        match->fates[kept] = match->fates[i];
        kept += match->fates[i] || match->pairs[i].new != NO_ROW;
    }
    match->count = kept;
}

static void fates_from_cells(Match *match)
{
    for (size_t column = 0; column < match->rule->schema->count; column++) {
        if (schema_is_key(match->rule->schema, column))
            continue;
        const Match fixed = *match; /* lets the compiler keep it in registers */
        for (size_t i = 0; i < fixed.count; i++)
            if (fixed.fates[i] & FATE_COMPARED)
                fixed.fates[i] |= cell_fate(&fixed, column, fixed.pairs[i]);
    }
    for (size_t column = match->rule->schema->count; column < match->stored->count; column++)
        for (size_t i = 0; i < match->count; i++)
            if (match->fates[i] & FATE_COMPARED &&
                match->stored->columns[column].forms[match->pairs[i].old] != FORM_EMPTY)
                match->fates[i] |= FATE_LOSES;
}

static void row_list_clashes(const Match *match, Pair pair)
{
    PatchStats *stats = match->stats;
    for (size_t column = 0; column < match->rule->schema->count; column++) {
        if (cell_fate(match, column, pair) != FATE_CLASHES ||
            stats->clash_count++ >= PROBLEMS_LISTED)
            continue;
        Clash clash = {block_slice(match->stored, pair.old, 1), column,
                       cell_dup(vector_get(&match->sent->columns[column], pair.new))};
        g_ptr_array_add(stats->clashes, g_memdup2(&clash, sizeof clash));
    }
}

/* Counts the rows, and keeps only the pairs that go into the patch. */
static void pairs_count(Match *match)
{
    PatchStats *stats = match->stats;
    size_t kept = 0;
    for (size_t i = 0; i < match->count; i++) {
        Pair pair = match->pairs[i];
        uint8_t fate = match->fates[i];
        Interval time = interval_at(pair.new != NO_ROW ? match->sent->times[pair.new]
                                                       : match->stored->times[pair.old]);
        if (fate & FATE_RESENT)
            spans_add(&stats->resent, time);
        if (fate & FATE_CLASHES)
            row_list_clashes(match, pair);
        if (!(fate & (FATE_WRITTEN | FATE_REMOVED | FATE_EMPTIED))) {
            stats->counts.changed += (fate & FATE_LOSES) != 0;
            stats->counts.unchanged += !(fate & FATE_LOSES);
            continue;
        }
        stats->counts.removed += (fate & FATE_REMOVED) != 0;
        stats->emptied += (fate & FATE_EMPTIED) != 0;
        stats->counts.added += pair.old == NO_ROW;
        stats->counts.changed += (fate & (FATE_COMPARED | FATE_EMPTIED)) != 0;
        stats->touched = interval_join(stats->touched, time);
        match->pairs[kept] = pair;
        match->fates[kept++] = fate;
    }
    match->count = kept;
}

static void patch_fill_column(const Match *match, size_t column, Vector *out, int64_t *cell_bytes)
{
    bool is_key = schema_is_key(match->rule->schema, column);
    const Cell empty = {.form = FORM_EMPTY};
    Interval overwritten = match->stats->overwritten_times;
    for (size_t i = 0; i < match->count; i++) {
        Pair pair = match->pairs[i];
        Cell old =
            pair.old != NO_ROW ? vector_get(&match->stored->columns[column], pair.old) : empty;
        if (match->fates[i] & FATE_REMOVED) {
            *cell_bytes -= (int64_t)cell_csv_bytes(old);
            vector_set(out, i, is_key ? old : empty);
        } else if (match->fates[i] & FATE_EMPTIED) {
            bool goes = match->rule->scoped[column] && !is_key;
            *cell_bytes -= goes ? (int64_t)cell_csv_bytes(old) : 0;
            vector_set(out, i, goes ? empty : old);
        } else if (pair.old == NO_ROW || cell_fate(match, column, pair) == FATE_WRITTEN) {
            Cell new = vector_get(&match->sent->columns[column], pair.new);
            *cell_bytes += (int64_t)cell_csv_bytes(new) - (int64_t)cell_csv_bytes(old);
            if (old.form != FORM_EMPTY && new.form != FORM_EMPTY && !cell_is_placeholder(old)) {
                match->stats->overwritten[column]++;
                overwritten = interval_join(overwritten, interval_at(match->sent->times[pair.new]));
            }
            vector_set(out, i, new);
        } else {
            vector_set(out, i, old);
        }
    }
    match->stats->overwritten_times = overwritten;
}

static Block *patch_build(const Match *match, int64_t *cell_bytes)
{
    Block *patch = block_new(match->rule->schema->count, match->count);
    patch->rows = match->count;
    for (size_t i = 0; i < match->count; i++) {
        Pair pair = match->pairs[i];
        const Block *from = pair.old != NO_ROW ? match->stored : match->sent;
        size_t row = pair.old != NO_ROW ? pair.old : pair.new;
        patch->times[i] = from->times[row];
        if (block_ordinal(from, row))
            block_with_ordinals(patch)[i] = from->ordinals[row];
        if (match->fates[i] & FATE_REMOVED)
            block_with_marks(patch)[i] = MARK_REMOVED;
    }
    for (size_t column = 0; column < patch->count; column++)
        patch_fill_column(match, column, &patch->columns[column], cell_bytes);
    return patch;
}

/* How many rows, from @first on, have one key. */
static size_t key_rows(const Schema *schema, const Block *block, size_t first)
{
    size_t end = first + 1;
    while (end < block->rows && row_compare_key(schema, block, end, block, first) == 0)
        end++;
    return end - first;
}

/*
 * A retraction can take a row from among those of one key, and the others keep their ordinals:
 * 0, 2. An input counts 0, 1, so it is fitted to those.
 *
 * @sent, with the ordinals of the rows that it stands for in @stored, the first for the first. A
 * key with more rows than are stored keeps its own, since higher ones may be another segment's.
 */
static Block *block_follow_gaps(const Schema *schema, const Block *stored, const Block *sent)
{
    Block *fitted = NULL;
    for (size_t row = 0, old = 0, count; stored->ordinals && row < sent->rows; row += count) {
        count = key_rows(schema, sent, row);
        while (old < stored->rows && row_compare_key(schema, stored, old, sent, row) < 0)
            old++;
        size_t last = old + count - 1;
        if (last >= stored->rows ||
            stored->ordinals[last] == block_ordinal(sent, row + count - 1) ||
            row_compare_key(schema, stored, last, sent, row) != 0)
            continue;
        if (!fitted) {
            fitted = block_new(sent->count, sent->rows);
            block_append(fitted, sent, 0, sent->rows);
        }
        memcpy(block_with_ordinals(fitted) + row, stored->ordinals + old, count * sizeof(int64_t));
    }
    return fitted ? fitted : block_ref(sent);
}

/* @sent, with the ordinals by which its rows pair with those of @stored. */
static Block *sent_fit(const PatchRule *rule, const Block *stored, const Block *sent)
{
    return rule->whole_keys ? block_follow_gaps(rule->schema, stored, sent) : block_ref(sent);
}

Block *patch_make(const PatchRule *rule, const Block *stored, const Block *sent, size_t named_rows,
                  PatchStats *stats, int64_t *cell_bytes)
{
    if (!stored->rows && !sent->marks && rule->cells != CELLS_NONE) {
        stats->counts.added += (int64_t)sent->rows;
        stats->touched = interval_join(stats->touched, block_times(sent));
        *cell_bytes += block_cell_bytes(sent, 0, sent->rows);
        return block_ref(sent);
    }

    size_t count;
    g_autoptr(Block) fitted = sent_fit(rule, stored, sent);
    g_autofree Pair *pairs = blocks_pair(rule->schema, stored, fitted, &count);
    g_autofree uint8_t *fates = g_malloc(count + 1);
    Match match = {rule, stored, fitted, pairs, fates, count, stats};
    fates_from_keys(&match, named_rows);
    if (rule->scoped)
        fates_from_scope(&match);
    pairs_drop_untouched(&match);
    fates_from_cells(&match);
    pairs_count(&match);
    return patch_build(&match, cell_bytes);
}

/* A row's fate is settled once other cells show that it both changes and repeats a value. */
static bool row_needs_true_text(const Match *match, Pair pair)
{
    const uint8_t settled = FATE_WRITTEN | FATE_RESENT;
    uint8_t fate = 0;
    bool has_placeholder = false;
    for (size_t column = 0; column < match->rule->schema->count && fate != settled; column++) {
        if (cell_is_placeholder(vector_get(&match->stored->columns[column], pair.old)))
            has_placeholder = true;
        else if (!schema_is_key(match->rule->schema, column))
            fate |= cell_fate(match, column, pair);
    }
    return has_placeholder && fate != settled;
}

bool patch_needs_true_text(const PatchRule *rule, const Block *stored, const Block *sent)
{
    if (rule->cells == CELLS_NONE || !block_text_bytes(stored))
        return false;
    g_autoptr(Block) fitted = sent_fit(rule, stored, sent);
    Match match = {.rule = rule, .stored = stored, .sent = fitted};
    g_autofree Pair *pairs = blocks_pair(rule->schema, stored, fitted, &match.count);
    for (size_t i = 0; i < match.count; i++) {
        bool paired = pairs[i].old != NO_ROW && pairs[i].new != NO_ROW;
        if (paired && row_needs_true_text(&match, pairs[i]))
            return true;
    }
    return false;
}
