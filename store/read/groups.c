#include "store/read/groups.h"

#include "store/read/series.h"

enum {
    STRIDE = 32 /* rows to skip at a time, on the way to the end of a period */
};

typedef struct {
    uint32_t series, row;
} Member;

/* For dividing one period after another by series. */
typedef struct {
    SeriesIndex series;
    uint32_t *groups; /* of each series: its latest group + 1, or 0 */
    Member *members;
} Divider;

static void divider_clear(Divider *divider)
{
    series_index_clear(&divider->series);
    g_free(divider->groups);
    g_free(divider->members);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Divider, divider_clear)

static void groups_add(Groups *groups, int64_t time, size_t first_row)
{
    groups->times[groups->count] = time;
    groups->first_rows[groups->count++] = (uint32_t)first_row;
}

static int member_compare(const void *a_data, const void *b_data)
{
    const Member *a = a_data, *b = b_data;
    return (a->series > b->series) - (a->series < b->series);
}

/* The rows from @first to before @end are those of the period that starts at @time. */
static void groups_add_by_series(Groups *groups, Divider *divider, int64_t time, size_t first,
                                 size_t end)
{
    const uint32_t *series = divider->series.of_row;
    uint32_t *latest = divider->groups, earlier = (uint32_t)groups->count;
    Member *members = divider->members;
    size_t count = 0;
    bool ordered = true;
    for (size_t row = first; row < end; row++) {
        if (latest[series[row]] > earlier)
            continue;
        latest[series[row]] = earlier + 1;
        ordered &= !count || members[count - 1].series < series[row];
        members[count++] = (Member){series[row], (uint32_t)row};
    }
    if (!ordered)
        qsort(members, count, sizeof *members, member_compare);

    for (size_t i = 0; i < count; i++) {
        groups_add(groups, time, members[i].row);
        latest[members[i].series] = (uint32_t)groups->count;
    }
    for (size_t row = first; row < end; row++)
        groups->of_row[row] = latest[series[row]] - 1;
}

Groups groups_find(const Schema *schema, Period period, const Block *block, size_t first,
                   size_t end)
{
    Groups groups = {.first = first,
                     .end = end,
                     .times = g_new(int64_t, end - first),
                     .first_rows = g_new(uint32_t, end - first + 1)};
    g_auto(Divider) divider = {0};
    if (schema->key_count) {
        divider.series = series_index(block, schema, first, end);
        divider.groups = g_new0(uint32_t, divider.series.count);
        divider.members = g_new(Member, divider.series.count);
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

void groups_clear(Groups *groups)
{
    g_free(groups->times);
    g_free(groups->first_rows);
    g_free(groups->of_row);
}
