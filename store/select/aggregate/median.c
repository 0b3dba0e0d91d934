/*
 * Selects among integers that keep the order of the values: their digits, if a group's cells are
 * of one form, and otherwise the bits of doubles. Those only approach the values, so all that
 * come close to the middle are then put in order exactly.
 */
#include "store/select/aggregate/median.h"

#include "store/select/aggregate/accumulate.h"

enum {
    CLOSE_STEPS = 16 /* no approximation is half as many doubles from its value */
};

/* Moves the keys below @bound to the front, without a branch, and counts them. */
static size_t partition(int64_t *keys, size_t count, int64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < bound;
    }
    return below;
}

/* The middle one of three, from places that no order of real data is likely to spoil. */
static int64_t pivot_of(const int64_t *keys, size_t count, uint64_t *state)
{
    int64_t three[3];
    for (size_t i = 0; i < 3; i++) {
        *state = *state * 6364136223846793005 + 1442695040888963407;
        three[i] = keys[(*state >> 32) * count >> 32];
    }
    return MAX(MIN(three[0], three[1]), MIN(MAX(three[0], three[1]), three[2]));
}

/* The lower and the upper middle key, which are one if @count is odd. None is INT64_MAX. */
static void keys_find_middle(int64_t *keys, size_t count, int64_t middle[2])
{
    bool is_even = count % 2 == 0;
    size_t rank = (count - 1) / 2;
    int64_t above = INT64_MAX; /* the least of the keys that were set aside as too high */
    for (uint64_t state = count;;) {
        int64_t pivot = pivot_of(keys, count, &state);
        size_t below = partition(keys, count, pivot);
        if (rank < below) {
            count = below;
            above = pivot;
            continue;
        }
        if (!below && rank < (below = partition(keys, count, pivot + 1))) {
            for (size_t i = below; i < count; i++)
                above = MIN(above, keys[i]);
            middle[0] = pivot;
            middle[1] = is_even && rank + 1 == below ? above : pivot;
            return;
        }
        keys += below;
        count -= below;
        rank -= below;
    }
}

static int64_t approximate(const Vector *cells, size_t row)
{
    double number = vector_approximate(cells, row);
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static int cells_compare(const void *a, const void *b)
{
    return cell_compare_number(*(const Cell *)a, *(const Cell *)b);
}

/* One group's cells. */
typedef struct {
    const Vector *cells;
    const uint32_t *rows; /* those that are not empty */
    size_t count;
    int64_t *keys; /* has room for that many */
} Members;

static void find_middle_of_mixed(const Members *members, Cell middle[2])
{
    for (size_t i = 0; i < members->count; i++)
        members->keys[i] = approximate(members->cells, members->rows[i]);
    int64_t around[2];
    keys_find_middle(members->keys, members->count, around);

    g_autoptr(GArray) close = g_array_new(false, false, sizeof(Cell));
    size_t below = 0;
    for (size_t i = 0; i < members->count; i++) {
        int64_t key = approximate(members->cells, members->rows[i]);
        below += key < around[0] - CLOSE_STEPS;
        if ((uint64_t)key - (uint64_t)(around[0] - CLOSE_STEPS) <=
            (uint64_t)around[1] - (uint64_t)around[0] + 2 * (uint64_t)CLOSE_STEPS)
            g_array_append_vals(close, (Cell[]){vector_get(members->cells, members->rows[i])}, 1);
    }
    g_array_sort(close, cells_compare);
    middle[0] = g_array_index(close, Cell, (members->count - 1) / 2 - below);
    middle[1] = g_array_index(close, Cell, members->count / 2 - below);
}

static Cell median_of(const Members *members, char buffer[DECIMAL128_PRINT_MAX])
{
    if (!members->count)
        return cell_of_text(NULL, 0);
    const Vector cells = *members->cells;
    uint8_t form = cells.forms[members->rows[0]], others = 0;
    for (size_t i = 0; i < members->count; i++) {
        members->keys[i] = cells.values[members->rows[i]];
        others |= cells.forms[members->rows[i]] ^ form;
    }
    Cell middle[2];
    if (others || form == FORM_TEXT) {
        find_middle_of_mixed(members, middle);
    } else {
        int64_t digits[2];
        keys_find_middle(members->keys, members->count, digits);
        for (size_t i = 0; i < 2; i++)
            middle[i] = (Cell){.digits = digits[i], .form = form};
    }
    /* Not their mean, which would be rounded. */
    Decimal128 sum = decimal128_add(decimal128_of_cell(middle[0]), decimal128_of_cell(middle[1]));
    Decimal128 half = {sum.digits / 2, sum.decimals, sum.infinite};
    if (sum.digits % 2)
        half = decimal128_add(half, (Decimal128){sum.digits % 2 * 5, sum.decimals + 1, 0});
    return decimal128_to_cell(decimal128_mean(half, 1), buffer);
}

void column_medians(const Vector *cells, const PeriodGroups *groups, Vector *result)
{
    /* The rows of all groups, one group after the other. Each has room for its empty cells too. */
    g_autofree uint32_t *rows = g_new0(uint32_t, groups->end - groups->first);
    g_autofree uint32_t *starts = g_new0(uint32_t, groups->count + 1);
    const uint32_t *of_row = groups->of_row;
    const uint8_t *forms = cells->forms;
    for (size_t row = groups->first; of_row && row < groups->end; row++)
        starts[of_row[row] + 1]++;
    size_t longest = 0;
    for (size_t i = 0; i < groups->count; i++) {
        size_t length = of_row ? starts[i + 1] : groups->first_rows[i + 1] - groups->first_rows[i];
        longest = MAX(longest, length);
        starts[i + 1] = starts[i] + length;
    }
    g_autofree uint32_t *ends = g_memdup2(starts, groups->count * sizeof *starts);
    for (size_t row = groups->first; of_row && row < groups->end; row++) {
        rows[ends[of_row[row]]] = row;
        ends[of_row[row]] += forms[row] != FORM_EMPTY;
    }

    g_autofree int64_t *keys = g_new(int64_t, longest + 1);
    for (size_t i = 0; i < groups->count; i++) {
        size_t end = ends[i];
        for (size_t row = groups->first_rows[i]; !of_row && row < groups->first_rows[i + 1];
             row++) {
            rows[end] = row;
            end += forms[row] != FORM_EMPTY;
        }
        char buffer[DECIMAL128_PRINT_MAX];
        vector_set(result, i,
                   median_of(&(Members){cells, rows + starts[i], end - starts[i], keys}, buffer));
    }
}
