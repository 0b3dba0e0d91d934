/* States whose checksums are right, but which say something untrue. Only check can notice those. */
#include "tests/unit/store_support.h"

#include "store/change/commit.h"
#include "store/upkeep/check.h"

/* Spoils @copy, which takes the place of the segment of station B. */
typedef void (*Spoiler)(Segment **copy);

typedef struct {
    Prepared prepared;
    Spoiler spoil;
} Forgery;

static bool forgery_draft(Prepared *prepared, GError **error)
{
    Draft *draft = prepared_begin_draft(prepared, error);
    g_autoptr(GPtrArray) segments = draft_segments(draft, error);
    assert_int_equal(segments_window_end(segments, 0), 3);
    const Segment *segment = segments->pdata[1];
    g_autoptr(Segment) copy = segment_copy(segment, segment->window, segment->series);
    assert_int_equal(copy->layer_count, 2);
    ((Forgery *)prepared)->spoil(&copy);
    draft_retire(draft, segment);
    draft_add(draft, copy);
    draft->restructured = true;
    return true;
}

static void station_send(Fixture *fixture, const char *station, int first, int end)
{
    g_autoptr(GString) csv = g_string_new("time,station,value\n");
    for (int minute = first; minute < end; minute++)
        g_string_append_printf(csv, "2024-01-01 %02d:%02d,%s,%d\n", minute / 60, minute % 60,
                               station, minute + first);
    Change change = {.mode = MODE_UPDATE, .overrides = (char *[]){"keys=station", NULL}};
    fixture_change(fixture, change, csv->str, NULL);
}

static void assert_only_the_forgery_is_named(Fixture *fixture, Spoiler spoil)
{
    station_send(fixture, "A", 0, 1400);
    station_send(fixture, "B", 0, 1400);
    station_send(fixture, "C", 0, 1400);
    station_send(fixture, "B", 10, 13);
    assert_store_sound(fixture->store);

    static const PreparedKind KIND = {.draft = forgery_draft};
    Forgery *forgery = g_new(Forgery, 1);
    *forgery = (Forgery){prepared_init(&KIND, fixture->store, fixture->dataset, NULL), spoil};
    g_autoptr(Prepared) prepared = prepared_start(&forgery->prepared, NULL);
    g_autoptr(LogEntry) entry = prepared_publish(prepared, &(Origin){.action = "revert"}, NULL);

    g_autoptr(CheckReport) report = store_check(fixture->store);
    assert_true(report->damage->len);
    for (size_t i = 0; i < report->damage->len; i++) {
        g_autofree char *versions =
            versions_describe(((Damage *)report->damage->pdata[i])->versions);
        assert_string_equal(versions, "version 5");
    }
}

static void move(Segment **segment, GBytes *window, const char *first, const char *last)
{
    g_autoptr(Segment) old = *segment;
    g_auto(SeriesRange)
        series = {g_bytes_new(first, strlen(first)), g_bytes_new(last, strlen(last))};
    *segment = segment_copy(old, window ? window : old->window, series);
}

static void count_a_row_more(Segment **segment)
{
    (*segment)->rows++;
}

static void count_a_byte_less(Segment **segment)
{
    (*segment)->cell_bytes--;
}

static void shorten_the_times_of_the_patch(Segment **segment)
{
    (*segment)->layers[1].times.to--;
}

static void claim_other_series(Segment **segment)
{
    move(segment, NULL, "BA", "BB");
}

static void claim_the_next_series_too(Segment **segment)
{
    move(segment, NULL, "B", "D");
}

static void start_a_window_too_late(Segment **segment)
{
    g_autoptr(GBytes) window = key_of_time((*segment)->times.to - 1);
    move(segment, window, "B", "BB");
}

#define FORGERY_TEST(spoil)                              \
    static void spoil##_is_noticed(void **state)         \
    {                                                    \
        assert_only_the_forgery_is_named(*state, spoil); \
    }
FORGERY_TEST(count_a_row_more)
FORGERY_TEST(count_a_byte_less)
FORGERY_TEST(shorten_the_times_of_the_patch)
FORGERY_TEST(claim_other_series)
FORGERY_TEST(claim_the_next_series_too)
FORGERY_TEST(start_a_window_too_late)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(count_a_row_more_is_noticed),
        STORE_TEST(count_a_byte_less_is_noticed),
        STORE_TEST(shorten_the_times_of_the_patch_is_noticed),
        STORE_TEST(claim_other_series_is_noticed),
        STORE_TEST(claim_the_next_series_too_is_noticed),
        STORE_TEST(start_a_window_too_late_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
