/* The days of a dataset whose earlier rows came with offsets that were not kept. */
#include "tests/unit/store_support.h"

#include "store/input/typing/time_rule.h"

static const int64_t DAY = SECONDS_PER_DAY;

/* The stored rows are those of the days 0 to 10, and the new ones are an hour ahead of UTC. */
static const Zone *offsets_after(int64_t first_day, int64_t last_day)
{
    const TimeRule rule = {.format = {.precision = PRECISION_SECONDS, .zoned = true}};
    g_autoptr(Schema) known = schema_new("time", rule.format);
    const ReadContext context = {
        .known = known, .stored_times = {0, 10 * DAY * time_ticks_per_second(&rule.format)}};
    TimeEvidence evidence = {.offsets = true, .nonzero_offsets = true};
    offset_days_add(&evidence.days, (OffsetRun){first_day * DAY, last_day * DAY, 3600});
    TimeFormat format =
        time_rule_format(&rule, &(Layout){.time_name = "time"}, &context, &evidence);
    time_evidence_clear(&evidence);
    assert_non_null(format.offsets);
    return format.offsets;
}

static void only_the_new_rows_have_days(G_GNUC_UNUSED void **state)
{
    const Zone *offsets = offsets_after(30, 40);
    assert_true(offsets_conflict(offsets, 5 * DAY, 5 * DAY));
    assert_false(offsets_conflict(offsets, 30 * DAY, 40 * DAY));
    assert_int_equal(zone_offset(offsets, 35 * DAY), 3600);
}

static void a_file_that_spans_the_old_rows_gives_them_days(G_GNUC_UNUSED void **state)
{
    const Zone *offsets = offsets_after(0, 40);
    assert_false(offsets_conflict(offsets, 0, 40 * DAY));
    assert_int_equal(zone_offset(offsets, 5 * DAY), 3600);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_new_rows_have_days),
        cmocka_unit_test(a_file_that_spans_the_old_rows_gives_them_days),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
