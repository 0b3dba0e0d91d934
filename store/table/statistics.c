#include "store/table/statistics.h"

#include "store/table/cell_range.h"
#include "store/value/number.h"

enum {
    TEXT_NUMBERS_MAX = 32,
};

void statistics_clear(Statistics *statistics)
{
    g_free(statistics->min.spelling);
    g_free(statistics->max.spelling);
}

static Extreme extreme_of(Cell cell)
{
    return (Extreme){decimal128_of_cell(cell), cell_dup(cell)};
}

Statistics statistics_of(const Block *block, size_t column, bool as_numbers)
{
    CellRange range = range_of(&block->columns[column], 0, block->rows);
    Statistics statistics = {.count = (int64_t)range.filled};
    if (!range.filled)
        return statistics;
    statistics.first_time = block->times[range_first_row(&range)];
    statistics.last_time = block->times[range_last_row(&range)];
    if (as_numbers) {
        statistics.min = extreme_of(range_min(&range));
        statistics.max = extreme_of(range_max(&range));
        statistics.sum = range_sum(&range);
    }
    return statistics;
}

bool vector_adds_up(const Vector *vector, size_t rows)
{
    const uint8_t *forms = vector->forms, *text = forms;
    for (size_t count = 0;
         vector->text_bytes && (text = memchr(text, FORM_TEXT, forms + rows - text)); text++)
        if (++count > TEXT_NUMBERS_MAX || !number_is_valid(vector_get(vector, text - forms)))
            return false;
    return true;
}

/* Of equal numbers the shorter spelling wins, so that the order of the rows does not matter. */
static void extreme_merge(Extreme *extreme, Extreme *other, int sign)
{
    if (!other->spelling)
        return;
    int order = extreme->spelling ? decimal128_compare(other->value, extreme->value) * sign : 1;
    if (order < 0 || (!order && strlen(other->spelling) >= strlen(extreme->spelling)))
        return;
    g_free(extreme->spelling);
    *extreme = (Extreme){other->value, g_steal_pointer(&other->spelling)};
}

void statistics_merge(Statistics *statistics, Statistics *other)
{
    if (!other->count)
        return;
    statistics->first_time =
        statistics->count ? MIN(statistics->first_time, other->first_time) : other->first_time;
    statistics->last_time =
        statistics->count ? MAX(statistics->last_time, other->last_time) : other->last_time;
    statistics->sum = decimal128_add(statistics->sum, other->sum);
    statistics->count += other->count;
    extreme_merge(&statistics->min, &other->min, -1);
    extreme_merge(&statistics->max, &other->max, 1);
}

enum {
    HAS_GAPS = 1 << 0,
    HAS_NUMBERS = 1 << 1,
    INFINITE_SHIFT = 2,
};

static void extreme_put(GByteArray *out, const Extreme *extreme)
{
    Cell cell = cell_parse(extreme->spelling, strlen(extreme->spelling));
    wire_put(out, cell.form);
    if (cell.form != FORM_TEXT) {
        wire_put_signed(out, cell.digits);
        return;
    }
    wire_put(out, cell.length);
    g_byte_array_append(out, (const uint8_t *)cell.text, cell.length);
}

static Extreme extreme_get(Wire *wire)
{
    Cell cell = {.form = wire_get_at_most(wire, FORM_TEXT)};
    if (cell.form == FORM_TEXT) {
        cell.length = wire_get_at_most(wire, UINT32_MAX);
        cell.text = (const char *)wire_take(wire, cell.length);
    } else {
        cell.digits = wire_get_signed(wire);
    }
    bool is_number = cell.form == FORM_TEXT ? cell.length && !wire->failed && number_is_valid(cell)
                                            : cell.form && magnitude(cell.digits) <
                                                               (uint64_t)POWERS_OF_TEN[DIGITS_MAX];
    if (is_number)
        return extreme_of(cell);
    wire_fail(wire);
    return (Extreme){0};
}

void statistics_encode(GByteArray *out, const Statistics *statistics, int64_t rows, Interval times)
{
    bool has_gaps = statistics->count < rows, has_numbers = statistics->min.spelling;
    const Decimal128 *sum = &statistics->sum;
    wire_put(out,
             has_gaps * HAS_GAPS | has_numbers * HAS_NUMBERS | sum->infinite << INFINITE_SHIFT);
    if (has_gaps) {
        wire_put(out, rows - statistics->count);
        wire_put(out, (uint64_t)statistics->first_time - (uint64_t)times.from);
        wire_put(out, (uint64_t)times.to - 1 - (uint64_t)statistics->last_time);
    }
    if (!has_numbers)
        return;
    extreme_put(out, &statistics->min);
    extreme_put(out, &statistics->max);
    int64_t low = (int64_t)sum->digits;
    wire_put_signed(out, sum->decimals);
    wire_put_signed(out, low);
    wire_put_signed(out, (int64_t)((sum->digits - low) >> 64));
}

Statistics statistics_decode(Wire *wire, int64_t rows, Interval times)
{
    uint64_t flags = wire_get(wire);
    Statistics statistics = {
        .count = rows, .first_time = times.from, .last_time = (int64_t)((uint64_t)times.to - 1)};
    if (flags & HAS_GAPS) {
        statistics.count -= (int64_t)wire_get_at_most(wire, rows);
        statistics.first_time = (int64_t)((uint64_t)times.from + wire_get(wire));
        statistics.last_time = (int64_t)((uint64_t)times.to - 1 - wire_get(wire));
    }
    if (!(flags & HAS_NUMBERS))
        return statistics;
    statistics.min = extreme_get(wire);
    statistics.max = extreme_get(wire);
    statistics.sum.infinite = flags >> INFINITE_SHIFT & 3;
    statistics.sum.decimals = (int)wire_get_signed(wire);
    unsigned __int128 low = (Int128)wire_get_signed(wire);
    statistics.sum.digits = (Int128)(low + ((unsigned __int128)wire_get_signed(wire) << 64));
    return statistics;
}
