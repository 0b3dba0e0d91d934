#include "store/table/series_range.h"

SeriesRange series_range_all(void)
{
    return (SeriesRange){g_bytes_new(NULL, 0), NULL};
}

SeriesRange series_range_copy(SeriesRange range)
{
    return (SeriesRange){g_bytes_ref(range.first), range.last ? g_bytes_ref(range.last) : NULL};
}

void series_range_clear(SeriesRange *range)
{
    g_clear_pointer(&range->first, g_bytes_unref);
    g_clear_pointer(&range->last, g_bytes_unref);
}

SeriesRange series_range_of(const Schema *schema, const Block *block)
{
    size_t least = 0, most = 0;
    /* The rows of one time are in order, so only the first and the last of each can be an end. */
    for (size_t row = 1; schema->key_count && row <= block->rows; row++) {
        if (row < block->rows && block->times[row] == block->times[row - 1])
            continue;
        if (row_compare_series(schema, block, row - 1, block, most) > 0)
            most = row - 1;
        if (row < block->rows && row_compare_series(schema, block, row, block, least) < 0)
            least = row;
    }
    GBytes *first = series_key(schema, block, least);
    return (SeriesRange){first,
                         least == most ? g_bytes_ref(first) : series_key(schema, block, most)};
}

void series_range_join(SeriesRange *range, SeriesRange other)
{
    g_auto(SeriesRange) old = *range;
    SeriesRange joined = other;
    if (old.first && g_bytes_compare(old.first, other.first) < 0)
        joined.first = old.first;
    if (old.first && other.last && !series_range_precedes(old, other.last))
        joined.last = old.last;
    *range = series_range_copy(joined);
}

/* Takes one key column's bytes off the front of @series, with the 00 01 that ends them. */
static Text series_take(Text *series)
{
    const char *end = memmem(series->bytes, series->length, "\0\1", 2);
    Text column = {series->bytes, end ? (size_t)(end + 2 - series->bytes) : series->length};
    *series = (Text){series->bytes + column.length, series->length - column.length};
    return column;
}

static Text text_of_bytes(GBytes *bytes)
{
    return (Text){g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes)};
}

static int text_compare(Text a, Text b)
{
    int order = memcmp(a.bytes, b.bytes, MIN(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

bool series_range_may_hold(SeriesRange range, size_t key, GBytes *value)
{
    if (!range.last)
        return true;
    Text first = text_of_bytes(range.first), last = text_of_bytes(range.last);
    /* From (A, wind) to (B, rain), the second key may be anything. */
    for (size_t i = 0; i < key; i++)
        if (text_compare(series_take(&first), series_take(&last)))
            return true;
    return text_compare(series_take(&first), text_of_bytes(value)) <= 0 &&
           text_compare(text_of_bytes(value), series_take(&last)) <= 0;
}
