#include "store/change/accident/inspection.h"

#include "store/base/problems.h"
#include "store/select/cursor.h"
#include "store/select/diff.h"

static void finding_free(void *data)
{
    Finding *finding = data;
    g_free(finding->column);
    g_free(finding->message);
    g_free(finding);
}

static bool inputs_overlap(const Intake *intake)
{
    if (!intake->inputs || intake->inputs->len < 2)
        return false;
    int64_t rows = -intake->discarded;
    for (size_t i = 0; i < intake->inputs->len; i++)
        rows += ((const SentInput *)intake->inputs->pdata[i])->rows;
    return rows > intake->batch->rows;
}

bool inspection_begin(Inspection *inspection, GError **error)
{
    const Draft *draft = inspection->draft;
    inspection->findings = g_ptr_array_new_with_free_func(finding_free);
    inspection->inputs_overlap = inputs_overlap(inspection->intake);
    if (!draft->rows || !schema_same_key(draft->schema, inspection->intake->schema))
        return true;
    inspection->stored = schema_ref(draft->schema);
    /* New settings have rewritten the rows, so the parent's segments will not do. */
    if (g_tree_nnodes(draft->states))
        return (inspection->segments = draft_segments(draft, error));
    return true;
}

void inspection_clear(Inspection *inspection)
{
    g_clear_pointer(&inspection->stored, schema_unref);
    g_clear_pointer(&inspection->segments, g_ptr_array_unref);
    g_clear_pointer(&inspection->findings, g_ptr_array_unref);
}

void inspection_report(Inspection *inspection, const SentInput *input, const char *column,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding finding = {inspection->check, input ? input->name : inspection->input_name,
                       g_strdup(column), g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_ptr_array_add(inspection->findings, g_memdup2(&finding, sizeof finding));
}

const SentInput *inspection_input(const Inspection *inspection, size_t index)
{
    const GPtrArray *inputs = inspection->intake->inputs;
    return inputs && index < inputs->len ? inputs->pdata[index] : NULL;
}

Schema *view_of_column(const Schema *schema, const char *name)
{
    g_autofree bool *wanted = g_new0(bool, schema->count + 1);
    int column = name ? schema_find(schema, name) : -1;
    if (column >= 0)
        wanted[column] = true;
    return schema_select(schema, wanted);
}

Block *sent_input_rows_as(const SentInput *input, const Block *rows, const Schema *view)
{
    g_autofree int *sources = schema_map(view, input->schema);
    return block_arrange(rows, sources, view->count);
}

/* Takes @opened. */
static bool visit_source(Source *opened, RowVisitor visit, void *data, GError **error)
{
    g_autoptr(Source) source = opened;
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return true;
        for (size_t row = 0; row < block->rows; row++)
            if (!visit(source->schema, block, row, data))
                return true;
    }
}

bool visit_sent(Inspection *inspection, const char *column, RowVisitor visit, void *data,
                GError **error)
{
    const Batch *batch = inspection->intake->batch;
    g_autoptr(Schema) view = view_of_column(batch->schema, column);
    return visit_source(batch_replay(batch, view), visit, data, error);
}

GPtrArray *inspection_segments(Inspection *inspection, Footprint *series, GError **error)
{
    const Draft *draft = inspection->draft;
    if (!inspection->segments &&
        !(inspection->segments = segment_list(draft->store, draft->parent, error)))
        return NULL;
    if (!series)
        return g_ptr_array_ref(inspection->segments);
    footprint_add_times(series, INTERVAL_ALL);
    footprint_settle(series);
    return footprint_segments(series, inspection->segments);
}

bool visit_stored(Inspection *inspection, Interval times, Footprint *series, const char *column,
                  RowVisitor visit, void *data, GError **error)
{
    g_autoptr(GPtrArray) segments = inspection_segments(inspection, series, error);
    g_autoptr(Schema) view = view_of_column(inspection->stored, column);
    return segments && visit_source(cursor_over(inspection->draft->store, segments, times, view),
                                    visit, data, error);
}

/* The keys and, if rows were emptied, the columns that show it. */
static Schema *view_of_losses(const Inspection *inspection, const Schema *schema)
{
    g_autofree bool *wanted = g_new0(bool, schema->count + 1);
    for (size_t i = 0; inspection->stats->emptied && i < schema->count; i++)
        wanted[i] = schema_find(inspection->intake->batch->schema, schema->columns[i].name) >= 0;
    return schema_select(schema, wanted);
}

typedef struct {
    RowVisitor visit;
    void *data;
} Visit;

static bool visit_if_removed(const Schema *view, const Block *block, size_t row, void *data)
{
    const Visit *visit = data;
    bool is_emptied = block_mark(block, row) == MARK_AFTER;
    for (size_t i = 0; is_emptied && i < view->count; i++)
        is_emptied = schema_is_key(view, i) || block->columns[i].forms[row] == FORM_EMPTY;
    return (!is_emptied && block_mark(block, row) != MARK_REMOVED) ||
           visit->visit(view, block, row, visit->data);
}

bool visit_removed(Inspection *inspection, RowVisitor visit, void *data, GError **error)
{
    const Draft *draft = inspection->draft;
    g_autoptr(GPtrArray) stored = inspection_segments(inspection, NULL, error);
    if (!stored)
        return false;
    g_autoptr(GPtrArray) before = segments_new();
    g_autoptr(GPtrArray) after = segments_new();
    for (GTreeNode *at = g_tree_node_first(draft->states); at; at = g_tree_node_next(at)) {
        const Segment *state = g_tree_node_value(at);
        size_t index = segments_find_start(stored, 0, state->start);
        if (index < stored->len &&
            g_bytes_equal(((Segment *)stored->pdata[index])->start, state->start))
            g_ptr_array_add(before, segment_ref(stored->pdata[index]));
        if (state->rows)
            g_ptr_array_add(after, segment_ref(state));
    }

    g_autoptr(Schema) old = view_of_losses(inspection, inspection->stored);
    g_autoptr(Schema) new = view_of_losses(inspection, draft->schema);
    Interval times = inspection->stats->touched;
    return visit_source(diff_open_sources(cursor_over(draft->store, before, times, old),
                                          cursor_over(draft->store, after, times, new)),
                        visit_if_removed, &(Visit){visit, data}, error);
}

bool inspection_loses_values(const Inspection *inspection, int but)
{
    for (size_t i = 0; i < inspection->draft->schema->count; i++)
        if ((int)i != but && inspection->stats->overwritten[i])
            return true;
    return inspection_removed(inspection);
}

GHashTable *series_set_new(void)
{
    return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

bool series_set_add(GHashTable *set, uint64_t hash)
{
    return !g_hash_table_contains(set, &hash) &&
           g_hash_table_add(set, g_memdup2(&hash, sizeof hash));
}

bool series_collect(const Schema *view, const Block *block, size_t row, void *set)
{
    series_set_add(set, series_hash(block, view, row));
    return true;
}

char *cell_excerpt(Cell cell)
{
    char buffer[CELL_PRINT_MAX];
    Text text = cell_text(cell, buffer);
    return text_excerpt(text.bytes, text.length);
}
