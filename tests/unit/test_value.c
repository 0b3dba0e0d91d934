/* Cells, numbers, times, zones, periods and intervals. */
#include "tests/unit/store_support.h"

#include "store/value/number.h"
#include "store/value/stamp.h"

static Cell cell(const char *text)
{
    return cell_parse(text, strlen(text));
}

static void assert_spelling_survives(const char *text)
{
    g_autofree char *printed = cell_dup(cell(text));
    assert_string_equal(printed, text);
    assert_int_equal(cell_csv_bytes(cell(text)), strlen(text));
}

static void numbers_keep_their_spelling(G_GNUC_UNUSED void **state)
{
    static const char *const SPELLINGS[] = {
        "0",
        "0.0",
        "-0",
        "-0.00",
        "1.50",
        "007",
        "+1",
        ".5",
        "5.",
        "1e5",
        "-",
        "99999999",
        "100000000",
        "9007199254740993",
        "0.1",
        "-0.5",
        "1..2",
        "",
        "999999999999999999",
        "1000000000000000000",
        "-9223372036854775808",
        "0.000000000000000000000000000001",
        "0.0000000000000000000000000000001",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(SPELLINGS); i++)
        assert_spelling_survives(SPELLINGS[i]);

    g_autoptr(GRand) random = random_new();
    for (int i = 0; i < 100000; i++) {
        char text[40] = {0};
        int length = g_rand_int_range(random, 1, 36);
        for (int at = 0; at < length; at++)
            text[at] = (char)('0' + g_rand_int_range(random, 0, 10) * (at > i % 16));
        if (i % 3)
            text[g_rand_int_range(random, 0, MIN(length, 1 + i % 20))] = '.';
        text[0] = "-123"[i % 4];
        assert_spelling_survives(text);
    }
}

static void respelling_is_no_change(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *stored, *sent;
        bool same;
    } CASES[] = {
        {"1.50", "1.5", true},
        {"7", "7.0", true},
        {"0.0", "-0", true},
        {"0.00001", "1E-05", true},
        {"1200", "1.2e3", true},
        {"-.30", "-0.3", true},
        {"inf", "Infinity", true},
        {"5.827000141143799", "5.8270001411438", true},
        {"0.30000000000000004", "0.3", true},
        {"0.9999999999999999", "1", true},
        {"5.8270001411438", "5.827000141143799", false},
        {"5.827000141143799", "5.82700014114379", false},
        {"9007199254740993", "9007199254740990", false},
        {"9007199254740993", "9007199254740992", false},
        {"1.5", "15", false},
        {"1.5", "-1.5", false},
        {"inf", "-inf", false},
        {"0", "1e-400", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        if (number_respells(cell(CASES[i].stored), cell(CASES[i].sent)) != CASES[i].same)
            assert_string_equal(CASES[i].stored, CASES[i].sent);
}

static void every_day_agrees_with_glib(G_GNUC_UNUSED void **state)
{
    GDate expected = {0};
    g_date_set_dmy(&expected, 1, 1, 1);
    for (int64_t days = date_to_days((Date){1, 1, 1}); expected.year < 10000; days += 11) {
        Date date = date_from_days(days);
        assert_int_equal(date.year * 10000 + date.month * 100 + date.day,
                         expected.year * 10000 + expected.month * 100 + expected.day);
        assert_int_equal(date_to_days(date), days);
        g_date_add_days(&expected, 11);
        g_date_get_year(&expected);
    }
    assert_int_equal(date_to_days((Date){1970, 1, 1}), 0);
}

static int64_t time_of(const TimeFormat *format, const char *text)
{
    Stamp stamp;
    int64_t time = 0;
    assert_true(stamp_parse_iso(text, strlen(text), &stamp));
    assert_true(
        time_from_seconds(format, stamp.wall_seconds - stamp.offset_seconds, stamp.nanos, &time));
    return time;
}

static void assert_prints(TimeFormat format, const char *text, const char *expected)
{
    g_autofree char *printed = time_dup(&format, time_of(&format, text));
    assert_string_equal(printed, expected);
    assert_int_equal(time_width(&format), strlen(expected));
}

static void times_print_whole_or_are_refused(G_GNUC_UNUSED void **state)
{
    TimeFormat micros = {.precision = PRECISION_MICROS};
    TimeFormat nanos = {.precision = PRECISION_NANOS, .nanos = true, .zoned = true};
    assert_prints(micros, "0001-01-01", "0001-01-01 00:00:00.000000");
    assert_prints(micros, "9999-12-31T23:59:59.999999", "9999-12-31 23:59:59.999999");
    assert_prints(micros, "1969-12-31 23:59:59.5", "1969-12-31 23:59:59.500000");
    assert_prints(micros, "2024-02-29 24:00", "2024-03-01 00:00:00.000000");
    assert_prints(nanos, "1678-01-01T01:00:00.000000001+01", "1678-01-01 00:00:00.000000001Z");
    assert_prints(nanos, "2261-12-31T23:59:59.123456789Z", "2261-12-31 23:59:59.123456789Z");
    assert_prints((TimeFormat){.zoned = true, .zone = zone_find("Europe/Berlin")},
                  "2024-02-29T23:00Z", "2024-03-01");

    int64_t time;
    assert_false(time_from_seconds(&micros, 0, 1, &time));
    assert_false(
        time_from_seconds(&nanos, date_to_days((Date){2262, 1, 1}) * SECONDS_PER_DAY, 0, &time));
    assert_false(
        time_from_seconds(&nanos, date_to_days((Date){1677, 12, 31}) * SECONDS_PER_DAY, 0, &time));
    Stamp stamp;
    static const char *const BAD[] = {"2023-02-29",          "2024-13",
                                      "2024-01-01 24:01",    "2024-01-01T",
                                      "2024-01-01 10:00:60", "2024-01-01 10:00:00.0000000001"};
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        assert_false(stamp_parse_iso(BAD[i], strlen(BAD[i]), &stamp));
}

static void zones_tell_skipped_and_repeated_times(G_GNUC_UNUSED void **state)
{
    const Zone *berlin = zone_find("Europe/Berlin");
    int64_t utc[2], second = time_ticks_per_second(&CLOCK_FORMAT);
    assert_int_equal(zone_resolve(berlin, time_of(&CLOCK_FORMAT, "2024-03-31 02:30") / second, utc),
                     0);
    assert_int_equal(utc[0] * second, time_of(&CLOCK_FORMAT, "2024-03-31 01:00"));
    assert_int_equal(zone_resolve(berlin, time_of(&CLOCK_FORMAT, "2050-10-30 02:30") / second, utc),
                     2);
    assert_int_equal(utc[0] * second, time_of(&CLOCK_FORMAT, "2050-10-30 00:30"));
    assert_int_equal(utc[1] - utc[0], 3600);
    assert_int_equal(zone_resolve(berlin, time_of(&CLOCK_FORMAT, "2024-10-27 03:00") / second, utc),
                     1);
    assert_int_equal(utc[0] * second, time_of(&CLOCK_FORMAT, "2024-10-27 02:00"));

    assert_int_equal(zone_offset(zone_find("+05:30"), 0), 19800);
    assert_null(zone_find("UTC+3"));
    assert_null(zone_find("localtime"));
    assert_null(zone_find("Europe/Berlim"));
    assert_null(zone_find("/etc/localtime"));
}

/* Cells must tile time, with no gap or overlap, across both changes of the clocks. */
static void periods_tile_time(G_GNUC_UNUSED void **state)
{
    static const char *const PERIODS[] = {"15m", "1h", "2h", "6h", "7m", "1d", "1w", "1mo", "1q"};
    const TimeFormat format = {.zoned = true, .zone = zone_find("Europe/Berlin")};
    for (size_t i = 0; i < G_N_ELEMENTS(PERIODS); i++) {
        Period period;
        assert_true(period_parse(PERIODS[i], &period, NULL));
        int64_t time = time_of(&format, "2024-01-01"), start, end, again[2];
        period_around(period, &format, time, &start, &time);
        for (int64_t last = time_of(&format, "2024-11-01"); time < last; time = end) {
            period_around(period, &format, time, &start, &end);
            period_around(period, &format, end - 1, &again[0], &again[1]);
            if (start != time || again[0] != start || again[1] != end)
                assert_string_equal(time_dup(&CLOCK_FORMAT, time), PERIODS[i]);
        }
    }
}

static void assert_interval(const TimeFormat *format, const char *text, const char *from,
                            const char *to)
{
    Interval interval;
    assert_true(interval_parse(text, format, &interval, NULL));
    assert_int_equal(interval.from, from ? time_of(format, from) : INT64_MIN);
    assert_int_equal(interval.to, to ? time_of(format, to) : INT64_MAX);
}

static void intervals_are_read_in_the_zone(G_GNUC_UNUSED void **state)
{
    const TimeFormat plain = {0}, berlin = {.zoned = true, .zone = zone_find("Europe/Berlin")};
    assert_interval(&plain, "2024", "2024-01-01", "2025-01-01");
    assert_interval(&plain, "2024-02/2024-03-05T06", "2024-02-01", "2024-03-05 06:00");
    assert_interval(&plain, "..1969-12", NULL, "1969-12-01");
    assert_interval(&berlin, "2024-10-27", "2024-10-26 22:00", "2024-10-27 23:00");
    assert_interval(&berlin, "2024-10-27T02:30+01:00..", "2024-10-27 01:30", NULL);

    Interval interval;
    static const char *const BAD[] = {
        "", "x", "2024..2023", "2024..2024", "2024..2025..2026", "2024-10-27T02:30.."};
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++)
        assert_false(interval_parse(BAD[i], &berlin, &interval, NULL));
    assert_false(interval_parse("2024-01-01T00:00Z..", &plain, &interval, NULL));

    g_autoptr(GError) error = NULL;
    assert_true(interval_parse("2024-03-01T06:00..2024-03-03", &berlin, &interval, NULL));
    assert_false(interval_check_grid(interval, (Period){SECONDS_PER_DAY, 0}, &berlin, &error));
    assert_non_null(strstr(error->message, "2024-03-01 and 2024-03-02"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_their_spelling),
        cmocka_unit_test(respelling_is_no_change),
        cmocka_unit_test(every_day_agrees_with_glib),
        cmocka_unit_test(times_print_whole_or_are_refused),
        cmocka_unit_test(zones_tell_skipped_and_repeated_times),
        cmocka_unit_test(periods_tile_time),
        cmocka_unit_test(intervals_are_read_in_the_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
