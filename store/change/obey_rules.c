#include "store/change/obey_rules.h"

#include "store/change/draft/apply.h"
#include "store/change/draft/difference.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"
#include "store/table/column_rules.h"
#include "store/table/key.h"
#include "store/table/name_index.h"
#include "store/table/renames.h"

static bool has_rules(const Settings *settings)
{
    EACH_COLUMN_SETTINGS(section, settings)
        if (column_has_rules(section))
            return true;
    return false;
}

/* The time, the keys and the columns that have rules. Refuses if a required one is not there. */
static Schema *view_of_rules(const Settings *settings, const Schema *schema, const char *name,
                             GError **error)
{
    g_autofree bool *wanted = g_new0(bool, schema->count + 1);
    g_autoptr(NameIndex) names = name_index_of_schema(schema);
    EACH_COLUMN_SETTINGS(section, settings) {
        const Column *column = name_index_find(names, section->name);
        if (column && column_has_rules(section))
            wanted[column - schema->columns] = true;
        if (section->required && !name_index_spell(names, section->name)) {
            error_set(error, ERROR_REFUSED, "%s: column \"%s\": is missing, but is required", name,
                      section->name);
            return NULL;
        }
    }
    return schema_select(schema, wanted);
}

/* Of a diff, only the rows as they are now. */
static Block *rows_present(const Block *block)
{
    g_autofree bool *keep = g_new(bool, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        keep[row] = block_mark(block, row) == MARK_ADDED || block_mark(block, row) == MARK_AFTER;
    return block_filter(block, keep);
}

/* Walks a file's sorted rows beside the draft's. */
typedef struct {
    const Batch *file; /* may be NULL */
    size_t next_part, row;
    Block *rows;
} LineFinder;

static void line_finder_clear(LineFinder *finder)
{
    g_clear_pointer(&finder->rows, block_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineFinder, line_finder_clear)

/* A row that the file does not have gets line 0. */
static bool lines_find(LineFinder *finder, const Schema *view, Block *block, GError **error)
{
    int64_t *lines = block_with_lines(block);
    for (size_t row = 0; row < block->rows;) {
        if (!finder->rows || finder->row == finder->rows->rows) {
            const GPtrArray *parts = finder->file->parts;
            if (finder->next_part == parts->len)
                break;
            line_finder_clear(finder);
            finder->row = 0;
            if (!(finder->rows = part_read(parts->pdata[finder->next_part++], view, true, error)))
                return false;
        }
        int order = row_compare(view, finder->rows, finder->row, block, row);
        if (!order && finder->rows->lines)
            lines[row] = finder->rows->lines[finder->row];
        finder->row += order <= 0;
        row += order >= 0;
    }
    return true;
}

static bool rules_collect_edits(ColumnRules *rules, Source *rows, const Batch *file, Batch *edits,
                                GError **error)
{
    g_auto(LineFinder) finder = {.file = file};
    for (Block *next; source_next(rows, &next, error);) {
        if (!next)
            return batch_finish(edits, error);
        g_autoptr(Block) block = next;
        g_autoptr(Block) present = rows_present(block);
        if (file && !lines_find(&finder, edits->schema, present, error))
            return false;
        g_autofree bool *blanked = g_new0(bool, present->rows + 1);
        g_autoptr(Block) valid = column_rules_apply(rules, present, blanked);
        if (valid == present)
            continue;
        g_autoptr(Block) changed = block_filter(valid, blanked);
        memset(block_with_marks(changed), MARK_ADDED, changed->rows);
        if (!batch_add(edits, changed, error))
            return false;
    }
    return false;
}

/* @rows are some of the draft's, under @view. Sets @blanks if it empties a cell. */
static bool draft_obey(Draft *draft, const Settings *settings, Source *rows, const Schema *view,
                       const Batch *file, const char *name, Spill *spill, bool *blanks,
                       GError **error)
{
    g_autoptr(ColumnRules) rules = column_rules_new(settings, view, false, error);
    g_autoptr(Batch) edits = batch_new(view, DUPLICATES_KEEP, spill);
    edits->edits = true;
    if (!rules || !rules_collect_edits(rules, rows, file, edits, error) ||
        !column_rules_conclude(rules, name, draft->notes, error))
        return false;
    if (!edits->rows)
        return true;

    g_autoptr(Schema) schema = schema_ref(draft->schema);
    g_auto(PatchStats) stats = stats_new(schema);
    Spans resent = draft->resent;
    *blanks = true;
    bool is_done = draft_apply(draft, edits, schema, CELLS_SENT, INTERVAL_NONE, &stats, error);
    draft->resent = resent;
    return is_done;
}

bool draft_obey_rules_by_line(Draft *draft, const Batch *file, const char *name, Spill *spill,
                              GError **error)
{
    if (!draft->rows || !has_rules(draft->settings))
        return true;
    g_autoptr(Schema) view = view_of_rules(draft->settings, draft->schema, name, error);
    g_auto(DiffSides) sides = {0};
    if (!view || !draft_sides_open(draft, &sides, error))
        return false;
    g_autoptr(Source) rows = diff_open(sides.before, sides.after, INTERVAL_ALL, view);
    bool blanks = false;
    /* Once it is blanked, a row may be as it was. */
    return draft_obey(draft, draft->settings, rows, view, file, name, spill, &blanks, error) &&
           (!blanks || draft_count_changes(draft, error));
}

bool draft_obey_rules(Draft *draft, const char *name, Spill *spill, GError **error)
{
    return draft_obey_rules_by_line(draft, NULL, name, spill, error);
}

static bool rules_equal(const ColumnSettings *a, const ColumnSettings *b)
{
    for (ColumnKey key = COLUMN_MINIMUM; key < COLUMN_INVALID; key++)
        if (g_strcmp0(a->raw[key], b->raw[key]) != 0)
            return false;
    return true;
}

/* Only new rules count, so that a revert can bring values back for good. */
static Settings *draft_new_rules(const Draft *draft)
{
    g_autoptr(Settings) earlier = settings_copy(draft->dataset->settings);
    if (draft->parent)
        settings_follow_renames(earlier, draft->parent->schema, draft->schema);
    g_autoptr(NameIndex) had = name_index_of_schema(draft->parent ? draft->parent->schema : NULL);
    Settings *added = settings_new();
    EACH_COLUMN_SETTINGS(section, draft->settings) {
        const ColumnSettings *old = column_settings_find(earlier, section->name);
        /* A rename may bring a column under the rules of a section that had none. */
        bool held = old && rules_equal(old, section) && draft->parent &&
                    (name_index_spell(had, section->name) ||
                     !column_settings_find(draft->dataset->settings, section->name));
        if (!held)
            column_settings_add(added, section->name, section);
    }
    return added;
}

bool draft_obey_new_rules(Draft *draft, Spill *spill, GError **error)
{
    if (!draft->schema || !has_rules(draft->settings))
        return true;
    /* Older rules must still suit their columns' types. */
    g_autoptr(ColumnRules) all = column_rules_new(draft->settings, draft->schema, false, error);
    g_autoptr(Settings) added = all ? draft_new_rules(draft) : NULL;
    if (!added || !draft->rows || !has_rules(added))
        return added;

    const char *name = "the stored rows";
    g_autoptr(Schema) view = view_of_rules(added, draft->schema, name, error);
    g_autoptr(GPtrArray) segments = view ? draft_segments(draft, error) : NULL;
    g_autoptr(Source) rows =
        segments ? cursor_over(draft->store, segments, INTERVAL_ALL, view) : NULL;
    /* A later step may replace the counts, so these alone do not make the version due. */
    if (rows &&
        draft_obey(draft, added, rows, view, NULL, name, spill, &draft->restructured, error))
        return true;
    if (error && error_problems(*error))
        g_prefix_error(error,
                       "a new rule must hold for the stored rows too: correct them first, or "
                       "set `invalid = blank` to empty values that are out of bounds\n");
    return false;
}
