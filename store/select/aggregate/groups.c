#include "store/select/aggregate/groups.h"

#include "store/select/aggregate/series.h"

enum {
    STRIDE = 32 /* rows to skip at a time, on the way to the end of a period */
};

/* For dividing one period after another by series. */
typedef struct {
    SeriesIndex series;
    uint64_t *present; /* a bit for each series */
    uint32_t *places;  /* of each present series: its first row, and then its group */
} Divider;

static void divider_clear(Divider *divider)
{
    series_index_clear(&divider->series);
    g_free(divider->present);
    g_free(divider->places);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Divider, divider_clear)

static void groups_add(PeriodGroups *groups, int64_t time, size_t first_row)
{
    groups->times[groups->count] = time;
    groups->first_rows[groups->count++] = (uint32_t)first_row;
}

/* The rows from @first to before @end are those of the period that starts at @time. */
static void groups_add_by_series(PeriodGroups *groups, Divider *divider, int64_t time, size_t first,
                                 size_t end)
{
    const uint32_t *series = divider->series.of_row;
    uint32_t *places = divider->places, *of_row = groups->of_row;
    uint64_t *present = divider->present;
    for (size_t row = first; row < end; row++) {
        uint64_t bit = UINT64_C(1) << series[row] % 64;
        if (!(present[series[row] / 64] & bit)) {
            present[series[row] / 64] |= bit;
            places[series[row]] = (uint32_t)row;
        }
    }
    for (size_t word = 0; word <= divider->series.count / 64; word++) {
        for (; present[word]; present[word] &= present[word] - 1) {
            uint32_t *place = &places[64 * word + __builtin_ctzll(present[word])];
            groups_add(groups, time, *place);
            *place = (uint32_t)groups->count - 1;
        }
    }
    for (size_t row = first; row < end; row++)
        of_row[row] = places[series[row]];
}

PeriodGroups groups_find(const Schema *schema, Period period, const Block *block, size_t first,
                         size_t end)
{
    PeriodGroups groups = {.first = first,
                           .end = end,
                           .times = g_new(int64_t, end - first),
                           .first_rows = g_new(uint32_t, end - first + 1)};
    g_auto(Divider) divider = {0};
    if (schema->key_count) {
        divider.series = series_index(block, schema, first, end);
        divider.present = g_new0(uint64_t, divider.series.count / 64 + 1);
        divider.places = g_new(uint32_t, divider.series.count);
        groups.of_row = g_new(uint32_t, end);
    }

    for (size_t row = first; row < end; first = row) {
        int64_t start, stop;
        period_around(period, &schema->time, block->times[row++], &start, &stop);
        while (row + STRIDE <= end && block->times[row + STRIDE - 1] < stop)
            row += STRIDE;
        while (row < end && block->times[row] < stop)
            row++;
        if (groups.of_row)
            groups_add_by_series(&groups, &divider, start, first, row);
        else
            groups_add(&groups, start, first);
    }
    groups.first_rows[groups.count] = (uint32_t)end;
    return groups;
}

void groups_clear(PeriodGroups *groups)
{
    g_free(groups->times);
    g_free(groups->first_rows);
    g_free(groups->of_row);
}
