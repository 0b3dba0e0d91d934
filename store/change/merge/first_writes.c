#include "store/change/merge/first_writes.h"

#include "store/select/diff.h"

/* The first row of a diff that gives @column a new value, or the count of rows. */
static size_t block_find_write(const Block *block, size_t column)
{
    const Vector *cells = &block->columns[column];
    for (size_t row = 0; row < block->rows; row++) {
        RowMark mark = block->marks[row];
        if (cells->forms[row] != FORM_EMPTY &&
            (mark == MARK_ADDED ||
             (mark == MARK_AFTER && !vector_cells_equal(cells, row - 1, cells, row))))
            return row;
    }
    return block->rows;
}

bool first_writes_visit(const Snapshot *base, const Snapshot *version, const bool *wanted,
                        void (*visit)(void *data, const FirstWrite *write), void *data,
                        GError **error)
{
    g_autoptr(Schema) view = schema_select(version->version->schema, wanted);
    g_autofree int *columns = schema_pair(view, version->version->schema);
    g_autofree bool *is_found = g_new0(bool, view->count + 1);
    size_t missing = view->count - view->key_count;
    g_autoptr(Source) diff = missing ? diff_open(base, version, INTERVAL_ALL, view) : NULL;
    while (missing) {
        g_autoptr(Block) block = NULL;
        if (!source_next(diff, &block, error))
            return false;
        if (!block)
            break;
        for (size_t i = 0; i < view->count; i++) {
            size_t row =
                wanted[columns[i]] && !is_found[i] ? block_find_write(block, i) : block->rows;
            if (row == block->rows)
                continue;
            bool is_new = block->marks[row] == MARK_ADDED;
            Cell old = vector_get(&block->columns[i], row - !is_new);
            visit(data, &(FirstWrite){columns[i], view, block, row, is_new ? NULL : &old,
                                      vector_get(&block->columns[i], row)});
            is_found[i] = true;
            missing--;
        }
    }
    return true;
}
