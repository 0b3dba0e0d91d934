/*
 * A bounded run of rows, held by column. Column i belongs to column i of a schema that travels
 * beside it. Counted by reference; whoever holds the only one may change it.
 */
#pragma once

#include <glib.h>

#include "store/value/cell.h"
#include "store/value/interval.h"

/* What a full block holds. Blocks that are passed around stay within a few times this. */
enum {
    BLOCK_ROWS = 8192,
    BLOCK_CELLS = 256 * 1024,
    BLOCK_BYTES = 2 << 20,
    TEXT_SLACK = 32, /* readable bytes past a vector's text, so that copies may overshoot */
};

/* One column's cells. An empty cell's value is 0. Text cells may share their bytes. */
typedef struct {
    int64_t *values; /* a decimal's digits, or a text's offset << 32 | length */
    uint8_t *forms;
    char *text;
    size_t text_bytes, text_capacity;
} Vector;

typedef enum {
    MARK_ADDED,   /* also a plain row */
    MARK_REMOVED, /* in a patch, a tombstone */
    MARK_BEFORE,
    MARK_AFTER,
} RowMark;

typedef struct {
    size_t rows, capacity;
    int64_t *times;
    /* Each of these three is NULL, meaning all zero, until block_with_...() makes it. */
    int64_t *ordinals; /* tells apart rows with one key, counting from 0 */
    int64_t *lines;    /* where in the input each row starts */
    uint8_t *marks;    /* a RowMark */
    size_t count;
    Vector columns[];
} Block;

/* One row of one of several blocks. */
typedef struct {
    uint32_t block, row;
} Pick;

/* The rows of a full block with this many columns. */
size_t block_row_limit(size_t columns);

/* Has no rows yet. The caller fills every cell of a row before counting it in `rows`. */
Block *block_new(size_t columns, size_t capacity);
Block *block_ref(const Block *block);
void block_unref(Block *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Block, block_unref)

/* An array that holds a reference to each Block in it. */
GPtrArray *blocks_new(void);

int64_t *block_with_ordinals(Block *block);
int64_t *block_with_lines(Block *block);
uint8_t *block_with_marks(Block *block);

static inline int64_t block_ordinal(const Block *block, size_t row)
{
    return block->ordinals ? block->ordinals[row] : 0;
}

static inline RowMark block_mark(const Block *block, size_t row)
{
    return block->marks ? block->marks[row] : MARK_ADDED;
}

static inline Cell vector_get(const Vector *vector, size_t row)
{
    int64_t value = vector->values[row];
    if (vector->forms[row] != FORM_TEXT)
        return (Cell){.digits = value, .form = vector->forms[row]};
    return (Cell){
        .text = vector->text + (value >> 32), .length = (uint32_t)value, .form = FORM_TEXT};
}

/* As cell_equal(), and quick for decimals. */
static inline bool vector_cells_equal(const Vector *a, size_t a_row, const Vector *b, size_t b_row)
{
    if (a->forms[a_row] == FORM_TEXT || b->forms[b_row] == FORM_TEXT)
        return cell_equal(vector_get(a, a_row), vector_get(b, b_row));
    return a->forms[a_row] == b->forms[b_row] && a->values[a_row] == b->values[b_row];
}

/* Makes room for @bytes more text and returns where it goes. This moves the text of lent cells. */
char *vector_grow_text(Vector *vector, size_t bytes);

/* Copies @text in, and returns the value of a cell that holds it. */
int64_t vector_add_text(Vector *vector, const char *text, size_t length);

/* Copies any text, which must not be the vector's own. */
static inline void vector_set(Vector *vector, size_t row, Cell cell)
{
    vector->forms[row] = cell.form;
    vector->values[row] =
        cell.form == FORM_TEXT ? vector_add_text(vector, cell.text, cell.length) : cell.digits;
}

/* Empties the first @rows cells. */
void vector_clear(Vector *vector, size_t rows);

/* Copies some cells of another vector, with their text. */
void vector_append(Vector *vector, size_t at, const Vector *from, size_t first, size_t rows);

/* Appends @rows rows of @from, which has the same columns, starting at @first. */
void block_append(Block *block, const Block *from, size_t first, size_t rows);

/* The same for everything but their cells, into a block that has room. */
void block_append_keys(Block *block, const Block *from, size_t first, size_t rows);

/* Sets the first @rows cells to the picked ones of the @sources vectors at @from. */
void vector_gather(Vector *vector, const Vector *from, size_t sources, const Pick *picks,
                   size_t rows);

/* Those rows as a block, which is @block itself if they are all of it. */
Block *block_slice(const Block *block, size_t first, size_t rows);

/* A new block of the picked rows, in that order. @from has @blocks entries, with equal columns. */
Block *block_gather(const Block *const *from, size_t blocks, const Pick *picks, size_t rows);

/* The rows for which @keep is true, in order. It is @block itself if that is all of them. */
Block *block_filter(const Block *block, const bool *keep);

/*
 * A block whose column i is column @sources[i] of @block, or empty where that is -1. It is @block
 * itself if nothing moves.
 */
Block *block_arrange(const Block *block, const int *sources, size_t columns);

/* From a sorted block's first time to just after its last. */
Interval block_times(const Block *block);

/* The first row of a sorted block whose time is at least @time. */
size_t block_find_time(const Block *block, int64_t time);

/* The rows of a sorted block from the time @from up to @to, as block_slice() gives them. */
Block *block_within(const Block *block, int64_t from, int64_t to);

size_t block_text_bytes(const Block *block);
size_t block_memory_bytes(const Block *block);
