/* What is done with edits once they are read. */
#include "store/edit/edits.h"

#include "store/select/diff.h"
#include "store/table/pairs.h"

void edits_clear(Edits *edits)
{
    g_clear_pointer(&edits->schema, schema_unref);
    g_clear_pointer(&edits->before, block_unref);
    g_clear_pointer(&edits->after, block_unref);
}

/* The rows of @block whose key @other has or, without @shared, lacks. */
static Block *rows_by_presence(const Schema *schema, const Block *block, const Block *other,
                               bool shared)
{
    size_t count;
    g_autofree Pair *pairs = blocks_pair(schema, block, other, &count);
    g_autofree bool *keep = g_new(bool, block->rows + 1);
    for (size_t i = 0; i < count; i++)
        if (pairs[i].old != NO_ROW)
            keep[pairs[i].old] = (pairs[i].new != NO_ROW) == shared;
    return block_filter(block, keep);
}

size_t edits_keep_rows(Edits *edits)
{
    g_autoptr(Block) all = edits->before;
    edits->before = rows_by_presence(edits->schema, all, edits->after, true);
    return all->rows - edits->before->rows;
}

size_t edits_count_removed(const Edits *edits)
{
    g_autoptr(Block) removed = rows_by_presence(edits->schema, edits->before, edits->after, false);
    return removed->rows;
}

Block *edits_rows_added(const Edits *edits)
{
    return rows_by_presence(edits->schema, edits->after, edits->before, false);
}

/* The rows of the save @own, at all the keys that it or @other has edited. */
static Block *rows_as_saved(const Schema *schema, const Edits *own, const Edits *other)
{
    g_autoptr(Block) unedited = rows_by_presence(schema, other->before, own->before, false);
    return block_overlay(schema, unedited, own->after, false);
}

Edits edits_between(const Edits *earlier, const Edits *later)
{
    Schema *schema = diff_schema(earlier->schema, later->schema);
    return (Edits){schema, rows_as_saved(schema, earlier, later),
                   rows_as_saved(schema, later, earlier)};
}

static Cell cell_at(const Block *block, size_t column, int32_t row)
{
    return row == NO_ROW ? (Cell){0} : vector_get(&block->columns[column], row);
}

/* Whether the row @row of @now, which may be NO_ROW, still has what @edit did to it. */
static bool edit_stays(const Edits *earlier, Pair edit, const Block *now, int32_t row)
{
    if (edit.new == NO_ROW || row == NO_ROW)
        return edit.new == row;
    for (size_t column = 0; column < now->count; column++) {
        Cell saved = cell_at(earlier->after, column, edit.new);
        if (!cell_equal(saved, cell_at(earlier->before, column, edit.old)) &&
            !cell_equal(saved, cell_at(now, column, row)))
            return false;
    }
    return true;
}

char *edits_describe_undone(const Edits *earlier, const Edits *between)
{
    const Schema *schema = between->schema;
    const Block *now = between->after;
    size_t count, undone = 0, at = 0;
    g_autofree Pair *edits = blocks_pair(schema, earlier->before, earlier->after, &count);
    g_autofree char *first = NULL;
    for (const Pair *edit = edits; edit < edits + count; edit++) {
        const Block *keyed = edit->new == NO_ROW ? earlier->before : earlier->after;
        size_t key = (size_t)(edit->new == NO_ROW ? edit->old : edit->new);
        while (at < now->rows && row_compare(schema, now, at, keyed, key) < 0)
            at++;
        bool is_there = at < now->rows && row_compare(schema, now, at, keyed, key) == 0;
        if (!edit_stays(earlier, *edit, now, is_there ? (int32_t)at : NO_ROW) && !undone++)
            first = key_describe(schema, keyed, key);
    }
    return undone > 1 ? g_strdup_printf("%zu rows, from %s on", undone, first)
           : undone   ? g_strconcat("the row ", first, NULL)
                      : NULL;
}

static Source *source_of_rows(const Schema *schema, const Block *rows)
{
    g_autoptr(GPtrArray) blocks = blocks_new();
    size_t limit = block_row_limit(rows->count);
    for (size_t first = 0; first < rows->rows; first += limit)
        g_ptr_array_add(blocks, block_slice(rows, first, MIN(limit, rows->rows - first)));
    return source_of_blocks(schema, (Block *const *)blocks->pdata, blocks->len);
}

Source *edits_open_changes(const Edits *edits)
{
    return diff_open_sources(source_of_rows(edits->schema, edits->before),
                             source_of_rows(edits->schema, edits->after));
}
