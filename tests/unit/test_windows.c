/* Storage by series: rows read the same however they came, and one series touches no other. */
#include "tests/unit/store_support.h"

#include "fs/tree/data_csv.h"
#include "store/base/budget.h"
#include "store/output/csv.h"
#include "store/select/select.h"
#include "store/select/series_test.h"

static const char HEADER[] = "time,station,value\n";
static char *KEYED[] = {"keys=station", "duplicates=keep", NULL};

/*
 * A value for each minute and station, or 0. A station has as many rows as the value's last digit.
 */
typedef struct {
    int stations, minutes;
    int *values;
} Model;

typedef struct {
    int first, end, step;
} Range;

static int *model_at(const Model *model, int minute, int station)
{
    return &model->values[(size_t)minute * model->stations + station];
}

static char *minute_spell(int minute)
{
    return time_dup(&(TimeFormat){.precision = PRECISION_SECONDS},
                    minute * 60 * (int64_t)G_USEC_PER_SEC);
}

static void rows_print(GString *csv, int minute, int station, int value)
{
    g_autofree char *time = value ? minute_spell(minute) : NULL;
    for (int i = 0; i < value % 10; i++)
        g_string_append_printf(csv, "%s,s%04d,%d\n", time, station, value + i);
}

static char *model_print(const Model *model, Range stations)
{
    GString *csv = g_string_new(HEADER);
    for (int minute = 0; minute < model->minutes; minute++)
        for (int station = stations.first; station < stations.end; station++)
            rows_print(csv, minute, station, *model_at(model, minute, station));
    return g_string_free(csv, false);
}

static void assert_same_text(const char *text, const char *expected)
{
    size_t at = 0;
    while (text[at] && text[at] == expected[at])
        at++;
    g_autofree char *here = g_strndup(text + at - MIN(at, 40), 120);
    g_autofree char *there = g_strndup(expected + at - MIN(at, 40), 120);
    assert_string_equal(here, there);
}

static void model_clear(Model *model, Range minutes, Range stations)
{
    for (int minute = minutes.first; minute < minutes.end; minute++)
        for (int station = stations.first; station < stations.end; station++)
            *model_at(model, minute, station) = 0;
}

static void deliver(Fixture *fixture, Model *model, GRand *random, Mode mode, Range minutes,
                    Range stations)
{
    bool by_series = g_rand_boolean(random), is_one = stations.end == stations.first + 1;
    g_autofree char *from = minute_spell(minutes.first), *to = minute_spell(minutes.end);
    g_autofree char *interval = g_strconcat(from, "..", to, NULL);
    g_autofree char *station_name = g_strdup_printf("s%04d", stations.first);
    Selection scope = selection_all();
    conditions_add(scope.conditions, "station", station_name);
    if (mode == MODE_REPLACE)
        model_clear(model, minutes, is_one ? stations : (Range){0, model->stations, 1});

    g_autoptr(GString) csv = g_string_new(HEADER);
    Range outer = by_series ? stations : minutes, inner = by_series ? minutes : stations;
    for (int a = outer.first; a < outer.end; a += outer.step) {
        for (int b = inner.first; b < inner.end; b += inner.step) {
            int minute = by_series ? b : a, station = by_series ? a : b;
            int value =
                10 * g_rand_int_range(random, 1, 4) + (g_rand_int_range(random, 0, 50) ? 1 : 3);
            rows_print(csv, minute, station, value);
            *model_at(model, minute, station) = mode == MODE_DELETE ? 0 : value;
        }
    }
    Change change = {.mode = mode, .overrides = KEYED, .force = true};
    change.interval = mode == MODE_REPLACE ? interval : NULL;
    change.scope = mode == MODE_REPLACE && is_one ? &scope : NULL;
    fixture_change(fixture, change, csv->str, NULL);
    selection_clear(&scope);
}

static Snapshot *newest_open(const Fixture *fixture)
{
    int64_t number = version_resolve(fixture->store, fixture->dataset, "latest", NULL);
    return snapshot_open(fixture->store, fixture->dataset, number, NULL);
}

static bool text_collect(void *all, const GString *text, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(all, text->str, (gssize)text->len);
    return true;
}

static void assert_station_reads(const Snapshot *snapshot, const Model *model, int station)
{
    g_autofree char *name = g_strdup_printf("s%04d", station);
    Selection selection = selection_all();
    conditions_add(selection.conditions, "station", name);
    g_autoptr(Source) rows = select_open(snapshot, &selection);
    g_autoptr(GString) text = g_string_new(NULL);
    assert_true(csv_print_source(rows, text_collect, text, NULL));
    g_autofree char *expected = model_print(model, (Range){station, station + 1, 1});
    assert_same_text(text->str, expected);
    selection_clear(&selection);
}

static void assert_bytes_read(Content *file, int64_t offset, int64_t size, const char *expected)
{
    g_autoptr(GBytes) bytes = content_read(file, offset, size, NULL);
    assert_true(bytes && (int64_t)g_bytes_get_size(bytes) == size);
    assert_true(memcmp(g_bytes_get_data(bytes, NULL), expected + offset, size) == 0);
}

/* The file is read at its end, somewhere, and twice whole: the second time finds no pass kept. */
static void assert_model_holds(Fixture *fixture, const Model *model, GRand *random)
{
    g_autofree char *expected = model_print(model, (Range){0, model->stations, 1});
    g_autofree char *text = fixture_read(fixture, 0);
    assert_same_text(text, expected);

    g_autoptr(Snapshot) snapshot = newest_open(fixture);
    g_autoptr(Content) file =
        data_csv_open(fixture->store, fixture->dataset, snapshot->version->number, NULL);
    assert_int_equal(file->size, strlen(expected));
    int64_t offsets[] = {file->size - 10, g_rand_int_range(random, 0, (int)file->size), 0, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        int64_t size = MIN(file->size - offsets[i], i == 1 ? 100 : INT64_MAX);
        assert_bytes_read(file, offsets[i], size, expected);
    }
    assert_station_reads(snapshot, model, g_rand_int_range(random, 0, model->stations));
}

static Range range_random(GRand *random, int end, int most)
{
    int count = g_rand_int_range(random, 1, MIN(most, end) + 1);
    int step = g_rand_boolean(random) ? 1 : g_rand_int_range(random, 1, MIN(end / count, 40) + 1);
    int first = g_rand_int_range(random, 0, end - (count - 1) * step);
    return (Range){first, first + (count - 1) * step + 1, step};
}

static void deliveries_by_series_and_by_time_match_a_model(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 24, .minutes = 5000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    for (int commit = 0; commit < 40 * effort(); commit++) {
        static const Mode MODES[] = {MODE_UPDATE, MODE_UPDATE, MODE_UPDATE, MODE_REPLACE,
                                     MODE_DELETE};
        static const int SHAPES[][2] = {{4000, 1}, {3000, 2}, {1200, 24}, {4, 24}, {30, 3}};
        const int *shape = SHAPES[g_rand_int_range(random, 0, G_N_ELEMENTS(SHAPES))];
        Mode mode = MODES[commit ? g_rand_int_range(random, 0, G_N_ELEMENTS(MODES)) : 0];
        Range minutes = range_random(random, model.minutes, shape[0]);
        deliver(*state, &model, random, mode, minutes,
                range_random(random, model.stations, shape[1]));
        if (commit % 2)
            assert_model_holds(*state, &model, random);
    }
    assert_store_sound(((Fixture *)*state)->store);
}

static void a_station_adds_its_own_segments_and_is_read_from_those_alone(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 12, .minutes = 3000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    g_autoptr(Snapshot) before = NULL;
    for (int i = 0; i < model.stations; i++) {
        int station = i * 5 % model.stations;
        deliver(*state, &model, random, MODE_UPDATE, (Range){0, model.minutes, 1},
                (Range){station, station + 1, 1});
        Snapshot *after = newest_open(*state);
        g_autoptr(GPtrArray) rewritten =
            before ? segments_unshared(before->segments, after->segments, INTERVAL_ALL)
                   : segments_new();
        assert_int_equal(rewritten->len, 0);
        snapshot_unref(before);
        before = after;
    }

    g_autoptr(GArray) conditions = conditions_new();
    conditions_add(conditions, "station", "s0007");
    g_autoptr(Snapshot) one = snapshot_where(before, conditions);
    assert_int_equal(one->segments->len * model.stations, before->segments->len);
    assert_model_holds(*state, &model, random);
}

static void many_new_stations_leave_a_larger_window_alone(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 271, .minutes = 1000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    const Range minutes = {0, model.minutes, 1};
    for (int first = 0; first < 151; first += first ? 50 : 1)
        deliver(*state, &model, random, MODE_UPDATE, minutes,
                (Range){first, first ? first + 50 : 1, 1});
    g_autoptr(Snapshot) before = newest_open(*state);
    deliver(*state, &model, random, MODE_UPDATE, minutes, (Range){151, model.stations, 1});
    g_autoptr(Snapshot) after = newest_open(*state);
    g_autoptr(GPtrArray) rewritten =
        segments_unshared(before->segments, after->segments, INTERVAL_ALL);
    assert_int_equal(rewritten->len, 0);
    assert_model_holds(*state, &model, random);

    deliver(*state, &model, random, MODE_UPDATE, minutes, (Range){0, model.stations, 1});
    assert_model_holds(*state, &model, random);
    assert_store_sound(((Fixture *)*state)->store);
}

static void a_fast_series_cuts_the_window_of_slow_ones(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 3, .minutes = 120000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    for (int station = 0; station < model.stations; station++) {
        Range minutes = {0, model.minutes, station < 2 ? 200 : 1};
        deliver(*state, &model, random, MODE_UPDATE, minutes, (Range){station, station + 1, 1});
    }
    g_autoptr(Snapshot) snapshot = newest_open(*state);
    for (size_t i = 0; i < snapshot->segments->len; i++)
        assert_true(((Segment *)snapshot->segments->pdata[i])->rows <= 2 * BLOCK_ROWS);
    assert_model_holds(*state, &model, random);
}

static void a_window_is_read_in_passes_when_memory_is_short(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 300, .minutes = 1000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    for (int first = 0; first < model.stations; first += first ? 50 : 1) {
        Range stations = {first, first ? MIN(first + 50, model.stations) : 1, 1};
        deliver(*state, &model, random, MODE_UPDATE, (Range){0, model.minutes, 1}, stations);
    }
    size_t allowance = budget_resize(0);
    assert_model_holds(*state, &model, random);
    budget_resize(allowance);
}

/* The last row is read first, as by tail. Then the rest, backwards as by tac or else forwards. */
static void assert_end_reads_first(Fixture *fixture, const Model *model)
{
    g_autofree char *expected = model_print(model, (Range){0, model->stations, 1});
    g_autoptr(Snapshot) snapshot = newest_open(fixture);
    const GPtrArray *segments = snapshot->segments;
    size_t first = segments_window_first(segments, segments->len - 1);
    int64_t rows = 0;
    for (size_t i = first; i < segments->len; i++)
        rows += ((const Segment *)segments->pdata[i])->rows;
    assert_in_range(segments->len - first, 4, SIZE_MAX);
    assert_in_range(rows, 4 * BLOCK_ROWS, INT64_MAX);

    for (int backwards = 0; backwards < 2; backwards++) {
        g_autoptr(Content) file =
            data_csv_open(fixture->store, fixture->dataset, snapshot->version->number, NULL);
        assert_bytes_read(file, file->size - 10, 10, expected);
        for (int64_t end = file->size; backwards && end > 0; end -= 8192)
            assert_bytes_read(file, MAX(end - 8192, 0), MIN(end, 8192), expected);
        assert_bytes_read(file, 0, (int64_t)strlen(expected), expected);
    }
}

static void the_end_of_a_large_window_is_read_before_the_rest(void **state)
{
    g_autoptr(GRand) random = random_new();
    Model model = {.stations = 50, .minutes = 1000};
    g_autofree int *values = model.values = g_new0(int, model.stations *model.minutes);
    const Range all = {0, model.stations, 1};
    deliver(*state, &model, random, MODE_UPDATE, (Range){0, model.minutes, 1}, all);
    assert_end_reads_first(*state, &model);

    /* Now the window has a long gap before its last time. */
    deliver(*state, &model, random, MODE_DELETE, (Range){900, model.minutes - 1, 1}, all);
    assert_end_reads_first(*state, &model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(deliveries_by_series_and_by_time_match_a_model),
        STORE_TEST(a_station_adds_its_own_segments_and_is_read_from_those_alone),
        STORE_TEST(many_new_stations_leave_a_larger_window_alone),
        STORE_TEST(a_fast_series_cuts_the_window_of_slow_ones),
        STORE_TEST(a_window_is_read_in_passes_when_memory_is_short),
        STORE_TEST(the_end_of_a_large_window_is_read_before_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
