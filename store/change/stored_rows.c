#include "store/change/stored_rows.h"

#include "store/select/cursor.h"
#include "store/value/number.h"

typedef struct {
    Source source;
    const StoredRows *rows;
    Source *cursor;
} Stored;

bool column_is_converted(const Schema *stored, const Schema *schema, size_t column)
{
    ColumnType type = schema->columns[column].type;
    return type_join(stored->columns[column].type, type) != type;
}

bool column_has_markers(const Schema *schema, size_t column)
{
    return type_is_numeric(schema->columns[column].type) && !schema_is_key(schema, column);
}

bool cell_is_listed(Cell cell, GStrv values)
{
    for (; values && *values; values++) {
        Cell listed = cell_of_text(*values, strlen(*values));
        if (cell_equal(cell, listed) || number_equal(cell, listed))
            return true;
    }
    return false;
}

/* Any marker is blanked in a text column that is converted, and a new one in any number column. */
static void blank_markers(const StoredRows *rows, size_t column, Vector *vector, size_t count)
{
    const Schema *stored = rows->draft->schema;
    bool was_text = stored->columns[column].type == TYPE_TEXT &&
                    !schema_is_key(rows->schema, column) &&
                    column_is_converted(stored, rows->schema, column);
    GStrv markers = was_text ? rows->draft->settings->missing : rows->new_markers;
    if (!(was_text || column_has_markers(rows->schema, column)) || !markers || !*markers)
        return;
    for (size_t row = 0; row < count; row++)
        if (cell_is_listed(vector_get(vector, row), markers))
            vector_set(vector, row, (Cell){.form = FORM_EMPTY});
}

/* The time becomes the first column. */
static bool stored_next(Source *source, Block **next, GError **error)
{
    const Stored *stored = (Stored *)source;
    g_autoptr(Block) block = NULL;
    if (!source_next(stored->cursor, &block, error))
        return false;
    if (!block)
        return true;
    size_t timed = stored->rows->schema->time_name != NULL;
    Block *typed = block_new(timed + block->count, block->rows);
    block_append_keys(typed, block, 0, block->rows);
    if (timed) {
        memcpy(typed->columns[0].values, block->times, block->rows * sizeof *block->times);
        memset(typed->columns[0].forms, FORM_INTEGER, block->rows);
    }
    for (size_t i = 0; i < block->count; i++) {
        vector_append(&typed->columns[timed + i], 0, &block->columns[i], 0, block->rows);
        blank_markers(stored->rows, i, &typed->columns[timed + i], block->rows);
    }
    *next = typed;
    return true;
}

static void stored_free(Source *source)
{
    source_free(((Stored *)source)->cursor);
    g_free(source);
}

static Source *stored_open(void *data, G_GNUC_UNUSED GError **error)
{
    const StoredRows *rows = data;
    const Draft *draft = rows->draft;
    Stored *stored = g_new(Stored, 1);
    *stored = (Stored){{.next = stored_next, .free = stored_free},
                       rows,
                       cursor_over(draft->store, rows->segments, INTERVAL_ALL, draft->schema)};
    return &stored->source;
}

void stored_rows_clear(StoredRows *rows)
{
    g_clear_pointer(&rows->segments, g_ptr_array_unref);
    g_clear_pointer(&rows->columns, g_free);
}

static ColumnHint hint_of(ColumnType stored, ColumnType type)
{
    if (type == TYPE_NUMBER || type == TYPE_INTEGER)
        return type_is_numeric(stored) ? HINT_NUMBER : HINT_NONE;
    return type == TYPE_UNDECIDED ? HINT_NONE : HINT_TEXT;
}

Source *stored_rows_open(void *data, const ReadContext *context, GError **error)
{
    StoredRows *rows = data;
    const Schema *stored = rows->draft->schema;
    stored_rows_clear(rows);
    if (!(rows->segments = draft_segments(rows->draft, error)))
        return NULL;
    size_t count = 0;
    rows->columns = g_new(TypedColumn, stored->count + 1);
    if (stored->time_name)
        rows->columns[count++] =
            (TypedColumn){stored->time_name, HINT_TIME, .ticks = &stored->time};
    for (size_t i = 0; i < stored->count; i++)
        rows->columns[count++] =
            (TypedColumn){.name = stored->columns[i].name,
                          .hint = hint_of(stored->columns[i].type, rows->schema->columns[i].type)};
    /* Lines count as in data.csv, below its header. */
    rows->input = (TypedInput){STORED_ROWS, 1, count, rows->columns, stored_open, .data = rows};
    return typed_open(&rows->input, context, error);
}
