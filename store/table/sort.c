#include "store/table/sort.h"

#include "store/value/number.h"

typedef struct {
    uint64_t rank; /* first the time; then, among rows with one time, how the first key begins */
    uint32_t row;
} RankedRow;

typedef struct {
    const Schema *schema;
    const Block *block;
} Rows;

/* A number that sorts as the first key does, but may be equal for different ones. */
static inline uint64_t cell_rank(ColumnType type, const Vector *vector, size_t row)
{
    char buffer[CELL_PRINT_MAX];
    Cell cell = vector_get(vector, row);
    if (type == TYPE_INTEGER && cell.form != FORM_EMPTY) {
        int64_t integer = cell.digits;
        if (cell.form == FORM_TEXT && !number_to_integer(cell, &integer))
            integer = *cell.text == '-' ? INT64_MIN : INT64_MAX;
        return (uint64_t)integer ^ 1ULL << 63;
    }
    Text text = type == TYPE_TEXT && cell.form == FORM_TEXT ? (Text){cell.text, cell.length}
                                                            : type_sort_bytes(type, cell, buffer);
    if (!text.length)
        return 0;
    uint64_t prefix;
    memcpy(&prefix, text.bytes, sizeof prefix);
    return GUINT64_FROM_BE(prefix) & UINT64_MAX << 8 * (8 - MIN(text.length, 8));
}

bool rows_are_ascending(const Schema *schema, const Block *block, size_t first, size_t end)
{
    bool keyed = schema->key_count;
    const Vector *first_key = keyed ? &block->columns[schema->keys[0]] : NULL;
    ColumnType type = keyed ? schema->columns[schema->keys[0]].type : TYPE_TEXT;
    for (size_t row = first + 1; row < end; row++) {
        if (keyed && block->times[row - 1] == block->times[row] &&
            cell_rank(type, first_key, row - 1) < cell_rank(type, first_key, row))
            continue;
        if (row_compare_key(schema, block, row - 1, block, row) >= 0)
            return false;
    }
    return true;
}

/* A stable radix sort by the bits in @varying. Returns whichever array ends up with the result. */
static RankedRow *ranked_sort(RankedRow *ranked, RankedRow *spare, size_t count, uint64_t varying)
{
    enum {
        BITS = 11,
        MASK = (1 << BITS) - 1
    };
    while (varying) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)MASK << shift);

        uint32_t starts[MASK + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(ranked[i].rank >> shift & MASK) + 1]++;
        for (size_t digit = 1; digit <= MASK; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[ranked[i].rank >> shift & MASK]++] = ranked[i];

        RankedRow *sorted = spare;
        spare = ranked;
        ranked = sorted;
    }
    return ranked;
}

static int ranked_compare_series(const void *a_data, const void *b_data, void *rows_data)
{
    const RankedRow *a = a_data, *b = b_data;
    const Rows *rows = rows_data;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return row_compare_series(rows->schema, rows->block, a->row, rows->block, b->row);
}

static void ranked_sort_series(RankedRow *ranked, size_t count, Rows *rows)
{
    const Vector *first_key = &rows->block->columns[rows->schema->keys[0]];
    ColumnType type = rows->schema->columns[rows->schema->keys[0]].type;
    for (size_t i = 0; i < count; i++)
        ranked[i].rank = cell_rank(type, first_key, ranked[i].row);
    g_qsort_with_data(ranked, (int)count, sizeof *ranked, ranked_compare_series, rows);
}

Pick *block_sort(const Schema *schema, const Block *block)
{
    size_t count = block->rows;
    int64_t earliest = INT64_MAX;
    bool rising = true, falling = true;
    for (size_t row = 0; row < count; row++) {
        earliest = MIN(earliest, block->times[row]);
        rising &= !row || block->times[row - 1] <= block->times[row];
        falling &= !row || block->times[row - 1] > block->times[row];
    }

    g_autofree RankedRow *space = g_new(RankedRow, 2 * count + 1);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++) {
        size_t row = falling ? count - 1 - i : i;
        space[i] = (RankedRow){(uint64_t)block->times[row] - (uint64_t)earliest, (uint32_t)row};
        varying |= space[i].rank;
    }
    RankedRow *ranked = ranked_sort(space, space + count, count, rising || falling ? 0 : varying);

    for (size_t first = 0, end; schema->key_count && first < count; first = end) {
        for (end = first + 1; end < count && ranked[end].rank == ranked[first].rank;)
            end++;
        if (end - first > 1)
            ranked_sort_series(ranked + first, end - first, &(Rows){schema, block});
    }

    Pick *picks = g_new(Pick, count + 1);
    for (size_t i = 0; i < count; i++)
        picks[i] = (Pick){0, ranked[i].row};
    return picks;
}
