/*
 * A run is the consecutive rows in one repeated hour. The rows around it say whether time rises or
 * falls, and each series in it must then step back exactly once: that is where the clocks did.
 */
#include "store/input/typing/repeated_hour.h"

#include "store/input/syntax/words.h"
#include "store/value/number.h"

/* A row of the run. Its block has the earlier of its two times. */
typedef struct {
    Block *block;
    OddTime odd;
    bool later;
} Repeat;

struct RepeatedHour {
    const Layout *layout;
    bool keys_unknown; /* a first file's are found only after it is read */
    bool events;       /* one series may have several rows at one time */
    GQueue blocks;
    size_t ready;      /* how many of them are final */
    size_t held_bytes; /* by the others */
    GArray *run;
    int64_t before[2]; /* the last two times before the run, the nearest first */
    size_t before_count;
    int64_t step; /* from the last other time to before[0] */
    bool is_open; /* the run is the end of a file that grows, and follows on from the rows above */
};

RepeatedHour *repeated_hour_new(const Layout *layout, const ReadContext *context)
{
    RepeatedHour *repeated_hour = g_new(RepeatedHour, 1);
    *repeated_hour = (RepeatedHour){.layout = layout,
                                    .keys_unknown = !context->known && !context->settings->keys,
                                    .events = context->settings->duplicates == DUPLICATES_KEEP,
                                    .run = g_array_new(false, false, sizeof(Repeat))};
    return repeated_hour;
}

void repeated_hour_free(RepeatedHour *repeated_hour)
{
    g_queue_clear_full(&repeated_hour->blocks, (GDestroyNotify)block_unref);
    g_array_unref(repeated_hour->run);
    g_free(repeated_hour);
}

static Repeat *repeat_at(const RepeatedHour *repeated_hour, size_t index)
{
    return &g_array_index(repeated_hour->run, Repeat, index);
}

static int64_t repeat_time(const Repeat *repeat)
{
    return repeat->block->times[repeat->odd.row];
}

static int sign_of(int64_t from, int64_t to)
{
    return (to > from) - (to < from);
}

/* Centuries overflow in nanoseconds, and only gaps of hours need be exact. */
static int64_t gap_of(int64_t from, int64_t to)
{
    return (int64_t)CLAMP((__int128_t)to - from, -INT64_MAX / 2, INT64_MAX / 2);
}

/* 1 if time rises from the run through @times, -1 if it falls, and 0 if they do not agree. */
static int direction_away(int64_t run_time, const int64_t *times, size_t count)
{
    int first = count ? sign_of(run_time, times[0]) : 0;
    return count > 1 && sign_of(times[0], times[1]) == -first ? 0 : first;
}

/* Whether each time comes twice in a row, as where a file is sorted by its clocks. */
static bool comes_in_pairs(Repeat *const *rows, size_t count, int direction)
{
    for (size_t i = 1; i < count; i++)
        if (sign_of(repeat_time(rows[i - 1]), repeat_time(rows[i])) != (i % 2 ? 0 : direction))
            return false;
    return count % 2 == 0;
}

static bool only_rises(Repeat *const *rows, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (repeat_time(rows[i]) <= repeat_time(rows[i - 1]))
            return false;
    return true;
}

/* @direction may be 0 if the steps alone have to tell. With @pairs, equal times are one each. */
static bool split_series(Repeat *const *rows, size_t count, int direction, bool pairs)
{
    if (pairs && direction && comes_in_pairs(rows, count, direction)) {
        for (size_t i = 0; i < count; i++)
            rows[i]->later = i % 2 == (direction > 0);
        return true;
    }
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += repeat_time(rows[i]) > repeat_time(rows[i - 1]);
        falls += repeat_time(rows[i]) < repeat_time(rows[i - 1]);
    }
    if (!direction)
        direction = sign_of((int64_t)falls, (int64_t)rises);
    if (!direction || (direction > 0 ? falls : rises) != 1)
        return false;

    bool turned = false;
    for (size_t i = 0; i < count; i++) {
        turned |= i && sign_of(repeat_time(rows[i - 1]), repeat_time(rows[i])) == -direction;
        rows[i]->later = turned == (direction > 0);
    }
    return true;
}

/* Equal for the rows of one series: its keys or, with @by_text, whatever may become one. */
static char *series_name(const RepeatedHour *repeated_hour, const Repeat *repeat, bool by_text)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < repeated_hour->layout->count; i++) {
        Cell cell = vector_get(&repeat->block->columns[i], repeat->odd.row);
        bool text = cell.form == FORM_TEXT && (!number_is_valid(cell) || number_is_padded(cell));
        /* The end of a row's period is a time too, and no part of a key. */
        char buffer[CELL_PRINT_MAX];
        text = text && !text_is_clock(cell_text(cell, buffer)) &&
               !name_has_word(repeated_hour->layout->columns[i].name, " end until stop ende bis ");
        if (by_text ? text : repeated_hour->layout->columns[i].key) {
            g_autofree char *key = cell_dup(cell);
            g_string_append_printf(name, "%zu:%s\n", i, key);
        }
    }
    return g_string_free(name, false);
}

static bool split_each_series(const RepeatedHour *repeated_hour, int direction, bool crowded)
{
    g_autoptr(GHashTable) series =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < repeated_hour->run->len; i++) {
        g_autofree char *name = series_name(repeated_hour, repeat_at(repeated_hour, i),
                                            crowded && repeated_hour->keys_unknown);
        GPtrArray *rows = g_hash_table_lookup(series, name);
        if (!rows)
            g_hash_table_insert(series, g_steal_pointer(&name), rows = g_ptr_array_new());
        g_ptr_array_add(rows, repeat_at(repeated_hour, i));
    }
    /* Where rows share times, a lone pair may be two rows of one moment. */
    bool pairs = !crowded || (!repeated_hour->events &&
                              (g_hash_table_size(series) > 1 || !repeated_hour->keys_unknown));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, series);
    for (GPtrArray *rows; g_hash_table_iter_next(&iterator, NULL, (void **)&rows);) {
        Repeat *const *repeats = (Repeat *const *)rows->pdata;
        if (!(repeated_hour->is_open && only_rises(repeats, rows->len)) &&
            !split_series(repeats, rows->len, direction, pairs))
            return false;
    }
    return true;
}

static bool split_as_one(const RepeatedHour *repeated_hour, int direction)
{
    g_autofree Repeat **rows = g_new(Repeat *, repeated_hour->run->len);
    for (size_t i = 0; i < repeated_hour->run->len; i++)
        rows[i] = repeat_at(repeated_hour, i);
    return split_series(rows, repeated_hour->run->len, direction, false);
}

static void refuse_run(RepeatedHour *repeated_hour, const char *cause, Faults *faults)
{
    const Repeat *first = repeat_at(repeated_hour, 0);
    g_autofree char *advice = odd_time_advice(&first->odd);
    faults_add(faults, first->block->lines[first->odd.row], repeated_hour->layout->time_source,
               NO_CELL,
               "the time is ambiguous: it is in the repeated hour when the clocks of %s go "
               "back, and %s; write these times with their offsets or, %s",
               zone_name(first->odd.zone), cause, advice);
    g_array_set_size(repeated_hour->run, 0);
}

/* @after has the first times after the run. */
static void close_run(RepeatedHour *repeated_hour, const int64_t *after, size_t after_count,
                      Faults *faults)
{
    if (!repeated_hour->run->len)
        return;
    int64_t time = repeat_time(repeat_at(repeated_hour, 0));
    int arriving = -direction_away(time, repeated_hour->before, repeated_hour->before_count);
    int leaving = direction_away(time, after, after_count);
    int direction = sign_of(0, arriving + leaving);
    bool crowded =
        (repeated_hour->before_count > 1 && repeated_hour->before[0] == repeated_hour->before[1]) ||
        (after_count > 1 && after[0] == after[1]);
    if (!(crowded && split_as_one(repeated_hour, direction)) &&
        !split_each_series(repeated_hour, direction, crowded)) {
        refuse_run(repeated_hour, "the order of the rows does not tell which showing it is",
                   faults);
        return;
    }
    for (size_t i = 0; i < repeated_hour->run->len; i++) {
        const Repeat *repeat = repeat_at(repeated_hour, i);
        repeat->block->times[repeat->odd.row] += repeat->later ? repeat->odd.shift : 0;
    }
    g_array_set_size(repeated_hour->run, 0);
}

/* Takes the rows from @first up to @end, none of which is in a repeated hour. */
static void pass_rows(RepeatedHour *repeated_hour, const Block *block, size_t first, size_t end,
                      Faults *faults)
{
    if (first == end)
        return;
    close_run(repeated_hour, block->times + first, MIN(end - first, 2), faults);
    size_t last = end - 1, other = last;
    while (other > first && block->times[other] == block->times[last])
        other--;
    int64_t earlier = block->times[other] == block->times[last] && repeated_hour->before_count
                          ? repeated_hour->before[0]
                          : block->times[other];
    if (earlier != block->times[last])
        repeated_hour->step = gap_of(earlier, block->times[last]);
    for (size_t row = end - MIN(end - first, 2); row < end; row++) {
        repeated_hour->before[1] = repeated_hour->before[0];
        repeated_hour->before[0] = block->times[row];
        repeated_hour->before_count = MIN(repeated_hour->before_count + 1, 2);
    }
}

static void release(RepeatedHour *repeated_hour, size_t blocks)
{
    repeated_hour->ready = blocks;
    repeated_hour->held_bytes = 0;
}

void repeated_hour_push(RepeatedHour *repeated_hour, Block *block, const GArray *repeats,
                        Faults *faults)
{
    size_t next = 0;
    for (size_t i = 0; i < repeats->len; i++) {
        OddTime odd = g_array_index(repeats, OddTime, i);
        Repeat repeat = {block, odd, false};
        pass_rows(repeated_hour, block, next, odd.row, faults);
        if (repeated_hour->run->len &&
            ABS(gap_of(repeat_time(repeat_at(repeated_hour, 0)), repeat_time(&repeat))) > odd.shift)
            close_run(repeated_hour, NULL, 0, faults);
        if (!repeated_hour->run->len)
            release(repeated_hour, repeated_hour->blocks.length);
        g_array_append_val(repeated_hour->run, repeat);
        next = odd.row + 1;
    }
    pass_rows(repeated_hour, block, next, block->rows, faults);
    g_queue_push_tail(&repeated_hour->blocks, block);

    if (repeated_hour->run->len)
        repeated_hour->held_bytes += block_memory_bytes(block) + repeats->len * sizeof(Repeat);
    if (repeated_hour->held_bytes > LIMIT_REPEATED_HOUR_BYTES)
        refuse_run(repeated_hour, "that hour has more rows than can be put in order", faults);
    if (!repeated_hour->run->len)
        release(repeated_hour, repeated_hour->blocks.length);
}

/* Whether the run's first showing keeps the pace of the rows above, as 02:00 does after 01:50. */
static bool run_follows_on(const RepeatedHour *repeated_hour)
{
    if (!repeated_hour->run->len || !repeated_hour->before_count)
        return false;
    const Repeat *first = repeat_at(repeated_hour, 0);
    int64_t gap = gap_of(repeated_hour->before[0], repeat_time(first)), step = repeated_hour->step;
    return gap > 0 && gap <= first->odd.shift && gap - step <= step / 2;
}

void repeated_hour_finish(RepeatedHour *repeated_hour, bool grows, Faults *faults)
{
    repeated_hour->is_open = grows && run_follows_on(repeated_hour);
    close_run(repeated_hour, NULL, 0, faults);
    release(repeated_hour, repeated_hour->blocks.length);
}

Block *repeated_hour_pop(RepeatedHour *repeated_hour)
{
    if (!repeated_hour->ready)
        return NULL;
    repeated_hour->ready--;
    return g_queue_pop_head(&repeated_hour->blocks);
}
