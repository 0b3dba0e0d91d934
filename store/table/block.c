#include "store/table/block.h"

#include "store/base/vectorize.h"
#include "store/table/hash.h"

/* Copying remembers this many texts by address, so that cells that share bytes mostly still do. */
enum {
    RECENT_SLOTS = 256
};

size_t block_row_limit(size_t columns)
{
    return CLAMP(BLOCK_CELLS / (columns + 1), 1, BLOCK_ROWS);
}

static void *optional_grow(void *items, size_t item_bytes, size_t old_count, size_t count)
{
    if (!items)
        return NULL;
    char *grown = g_realloc_n(items, count, item_bytes);
    memset(grown + old_count * item_bytes, 0, (count - old_count) * item_bytes);
    return grown;
}

/* All columns share one allocation. An odd distance spreads a row's cells over the cache's sets. */
static void cells_reserve(Block *block, size_t capacity)
{
    if (!block->count)
        return;
    g_autofree int64_t *earlier = block->columns[0].values;
    size_t distance = (capacity + capacity / 8 + 1) | (capacity > 64 ? 8 : 0);
    int64_t *cells = g_new(int64_t, block->count * distance);
    for (size_t i = 0; i < block->count; i++, cells += distance) {
        Vector *vector = &block->columns[i];
        if (earlier) {
            memcpy(cells, vector->values, block->capacity * sizeof *cells);
            memcpy(cells + capacity, vector->forms, block->capacity);
        }
        vector->values = cells;
        vector->forms = (uint8_t *)(cells + capacity);
    }
}

static void block_reserve(Block *block, size_t capacity)
{
    if (capacity <= block->capacity)
        return;
    block->times = g_renew(int64_t, block->times, capacity);
    block->ordinals = optional_grow(block->ordinals, sizeof(int64_t), block->capacity, capacity);
    block->lines = optional_grow(block->lines, sizeof(int64_t), block->capacity, capacity);
    block->marks = optional_grow(block->marks, 1, block->capacity, capacity);
    cells_reserve(block, capacity);
    block->capacity = capacity;
}

Block *block_new(size_t columns, size_t capacity)
{
    Block *block = g_atomic_rc_box_alloc0(sizeof(Block) + columns * sizeof(Vector));
    block->count = columns;
    block_reserve(block, MAX(capacity, 1));
    return block;
}

Block *block_ref(const Block *block)
{
    return g_atomic_rc_box_acquire((Block *)block);
}

static void block_clear(void *data)
{
    Block *block = data;
    for (size_t i = 0; i < block->count; i++)
        g_free(block->columns[i].text);
    g_free(block->count ? block->columns[0].values : NULL);
    g_free(block->times);
    g_free(block->ordinals);
    g_free(block->lines);
    g_free(block->marks);
}

void block_unref(Block *block)
{
    if (block)
        g_atomic_rc_box_release_full(block, block_clear);
}

GPtrArray *blocks_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)block_unref);
}

int64_t *block_with_ordinals(Block *block)
{
    if (!block->ordinals)
        block->ordinals = g_new0(int64_t, block->capacity);
    return block->ordinals;
}

int64_t *block_with_lines(Block *block)
{
    if (!block->lines)
        block->lines = g_new0(int64_t, block->capacity);
    return block->lines;
}

uint8_t *block_with_marks(Block *block)
{
    if (!block->marks)
        block->marks = g_new0(uint8_t, block->capacity);
    return block->marks;
}

char *vector_grow_text(Vector *vector, size_t bytes)
{
    size_t needed = vector->text_bytes + bytes + TEXT_SLACK;
    if (needed > vector->text_capacity) {
        vector->text_capacity = MAX(needed, 2 * vector->text_capacity);
        vector->text = g_realloc(vector->text, vector->text_capacity);
    }
    return vector->text + vector->text_bytes;
}

int64_t vector_add_text(Vector *vector, const char *text, size_t length)
{
    int64_t value = (int64_t)(vector->text_bytes << 32 | length);
    memcpy(vector_grow_text(vector, length), text, length);
    vector->text_bytes += length;
    return value;
}

void vector_clear(Vector *vector, size_t rows)
{
    memset(vector->values, 0, rows * sizeof *vector->values);
    memset(vector->forms, FORM_EMPTY, rows);
}

typedef struct {
    const char *text;
    int64_t value;
} RecentTexts[RECENT_SLOTS];

static int64_t vector_adopt_text(Vector *vector, RecentTexts recent, const Vector *from,
                                 int64_t value)
{
    const char *text = from->text + (value >> 32);
    size_t slot = word_hash((uintptr_t)text) % RECENT_SLOTS;
    if (recent[slot].text != text || (uint32_t)recent[slot].value != (uint32_t)value) {
        recent[slot].text = text;
        recent[slot].value = vector_add_text(vector, text, (uint32_t)value);
    }
    return recent[slot].value;
}

/* Takes the text of these cells in one piece, unless that is longer than their own. */
VECTORIZED static bool vector_adopt_span(Vector *vector, size_t at, const Vector *from, size_t rows)
{
    int64_t *restrict values = vector->values + at;
    const uint8_t *restrict forms = vector->forms + at;
    int64_t start = UINT32_MAX, end = 0, total = 0;
    for (size_t row = 0; row < rows; row++) {
        int64_t is_text = -(int64_t)(forms[row] == FORM_TEXT), value = values[row] & is_text;
        int64_t offset = value >> 32, length = value & UINT32_MAX;
        start = MIN(start, offset | (~is_text & UINT32_MAX));
        end = MAX(end, offset + length);
        total += length;
    }
    if (!total || end - start > total)
        return !total;

    int64_t moved = vector_add_text(vector, from->text + start, end - start) >> 32;
    int64_t shift = (moved - start) * (INT64_C(1) << 32);
    for (size_t row = 0; row < rows; row++)
        values[row] += forms[row] == FORM_TEXT ? shift : 0;
    return true;
}

void vector_append(Vector *vector, size_t at, const Vector *from, size_t first, size_t rows)
{
    memcpy(vector->values + at, from->values + first, rows * sizeof *vector->values);
    memcpy(vector->forms + at, from->forms + first, rows);
    if (!from->text_bytes || vector_adopt_span(vector, at, from, rows))
        return;

    RecentTexts recent = {0};
    for (size_t row = at; row < at + rows; row++)
        if (vector->forms[row] == FORM_TEXT)
            vector->values[row] = vector_adopt_text(vector, recent, from, vector->values[row]);
}

void block_append_keys(Block *block, const Block *from, size_t first, size_t rows)
{
    size_t at = block->rows, bytes = rows * sizeof(int64_t);
    memcpy(block->times + at, from->times + first, bytes);
    if (from->ordinals)
        memcpy(block_with_ordinals(block) + at, from->ordinals + first, bytes);
    if (from->lines)
        memcpy(block_with_lines(block) + at, from->lines + first, bytes);
    if (from->marks)
        memcpy(block_with_marks(block) + at, from->marks + first, rows);
    block->rows += rows;
}

void block_append(Block *block, const Block *from, size_t first, size_t rows)
{
    if (block->rows + rows > block->capacity)
        block_reserve(block, MAX(block->rows + rows, 2 * block->capacity));
    for (size_t i = 0; i < block->count; i++)
        vector_append(&block->columns[i], block->rows, &from->columns[i], first, rows);
    block_append_keys(block, from, first, rows);
}

Block *block_slice(const Block *block, size_t first, size_t rows)
{
    if (rows == block->rows)
        return block_ref(block);
    Block *slice = block_new(block->count, rows);
    block_append(slice, block, first, rows);
    return slice;
}

void vector_gather(Vector *vector, const Vector *from, size_t sources, const Pick *picks,
                   size_t rows)
{
    int64_t *restrict values = vector->values;
    uint8_t *restrict forms = vector->forms;
    for (size_t row = 0; row < rows; row++) {
        const Vector *source = &from[picks[row].block];
        values[row] = source->values[picks[row].row];
        forms[row] = source->forms[picks[row].row];
    }

    bool has_text = false;
    for (size_t i = 0; i < sources; i++)
        has_text |= from[i].text_bytes > 0;
    if (!has_text)
        return;
    RecentTexts recent = {0};
    for (size_t row = 0; row < rows; row++)
        if (forms[row] == FORM_TEXT)
            values[row] = vector_adopt_text(vector, recent, &from[picks[row].block], values[row]);
}

/* The first and last pick of one block. */
typedef struct {
    uint32_t first, last;
} Reach;

static Reach *picks_reaches(const Pick *picks, size_t rows, size_t blocks)
{
    Reach *reaches = g_new0(Reach, blocks);
    for (size_t i = 0; i < rows; i++) {
        reaches[picks[i].block].last = picks[i].row;
        reaches[picks[rows - 1 - i].block].first = picks[rows - 1 - i].row;
    }
    return reaches;
}

/* A merge reads a short stretch of each of many blocks, which the processor does not foresee. */
static void vector_prefetch(const Vector *vector, Reach reach)
{
    for (size_t row = reach.first; row <= reach.last; row += 8)
        __builtin_prefetch(&vector->values[row]);
    for (size_t row = reach.first; row <= reach.last; row += 64)
        __builtin_prefetch(&vector->forms[row]);
}

Block *block_gather(const Block *const *from, size_t blocks, const Pick *picks, size_t rows)
{
    g_autofree Reach *reaches = blocks > 2 ? picks_reaches(picks, rows, blocks) : NULL;

    Block *block = block_new(from[0]->count, rows);
    block->rows = rows;
    for (size_t row = 0; row < rows; row++) {
        const Block *source = from[picks[row].block];
        size_t at = picks[row].row;
        block->times[row] = source->times[at];
        if (source->ordinals)
            block_with_ordinals(block)[row] = source->ordinals[at];
        if (source->lines)
            block_with_lines(block)[row] = source->lines[at];
        if (source->marks)
            block_with_marks(block)[row] = source->marks[at];
    }

    g_autofree Vector *vectors = g_new(Vector, blocks);
    for (size_t column = 0; column < block->count; column++) {
        for (size_t i = 0; i < blocks; i++) {
            vectors[i] = from[i]->columns[column];
            if (reaches)
                vector_prefetch(&vectors[i], reaches[i]);
        }
        vector_gather(&block->columns[column], vectors, blocks, picks, rows);
    }
    return block;
}

Block *block_filter(const Block *block, const bool *keep)
{
    g_autofree Pick *picks = g_new(Pick, block->rows);
    size_t rows = 0;
    for (size_t row = 0; row < block->rows; row++) {
        picks[rows] = (Pick){0, row};
        rows += keep[row];
    }
    return rows == block->rows ? block_ref(block) : block_gather(&block, 1, picks, rows);
}

Block *block_arrange(const Block *block, const int *sources, size_t columns)
{
    bool same = columns == block->count;
    for (size_t i = 0; same && i < columns; i++)
        same = sources[i] == (int)i;
    if (same)
        return block_ref(block);

    Block *arranged = block_new(columns, block->rows);
    for (size_t i = 0; i < columns; i++) {
        if (sources[i] < 0)
            vector_clear(&arranged->columns[i], block->rows);
        else
            vector_append(&arranged->columns[i], 0, &block->columns[sources[i]], 0, block->rows);
    }
    block_append_keys(arranged, block, 0, block->rows);
    return arranged;
}

Interval block_times(const Block *block)
{
    if (!block->rows)
        return INTERVAL_NONE;
    return (Interval){block->times[0], block->times[block->rows - 1] + 1};
}

size_t block_find_time(const Block *block, int64_t time)
{
    size_t low = 0, high = block->rows;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (block->times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Block *block_within(const Block *block, int64_t from, int64_t to)
{
    size_t first = block_find_time(block, from), end = block_find_time(block, to);
    return block_slice(block, first, MAX(first, end) - first);
}

size_t block_text_bytes(const Block *block)
{
    size_t bytes = 0;
    for (size_t i = 0; i < block->count; i++)
        bytes += block->columns[i].text_bytes;
    return bytes;
}

size_t block_memory_bytes(const Block *block)
{
    size_t words = 1 + block->count + (block->ordinals != NULL) + (block->lines != NULL);
    size_t bytes = block->capacity * (words * sizeof(int64_t) + block->count + 1);
    for (size_t i = 0; i < block->count; i++)
        bytes += sizeof(Vector) + block->columns[i].text_capacity;
    return bytes;
}
