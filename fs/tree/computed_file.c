/* Feeds what a path selects to the writer of its format. */
#include <stdatomic.h>
#include <unistd.h>

#include "fs/tree/computed_path.h"
#include "store/base/file.h"
#include "store/edit/imprint.h"
#include "store/output/csv.h"
#include "store/output/spreadsheet.h"
#include "store/select/authors.h"
#include "store/select/gaps.h"
#include "store/select/history.h"
#include "store/select/release/release.h"
#include "store/select/series_test.h"
#include "store/select/shaped.h"

enum {
    HELD_FILE_BYTES = 4 << 20,
    HELD_BYTES = 16 << 20,
};

/* What all the files that are in memory take, whether they are cached, open or being made. */
static atomic_size_t held_bytes;

static Snapshot *open_snapshot(const Computed *computed, GError **error)
{
    return snapshot_open(computed->store, computed->dataset, computed->number, error);
}

static Source *open_history(const Computed *computed, HistoryStyle style, GError **error)
{
    Source *rows = history_open(computed->store, computed->dataset, computed->versions,
                                &computed->selection, style, error);
    return rows && style == HISTORY_STATES ? authors_open(rows, computed->store, computed->dataset)
                                           : rows;
}

Source *computed_open_rows(void *data, GError **error)
{
    const Computed *computed = data;
    const Selection *selection = &computed->selection;
    if (computed->kind == COMPUTED_CHANGES || computed->kind == COMPUTED_HISTORY)
        return open_history(
            computed, computed->kind == COMPUTED_CHANGES ? HISTORY_PAIRS : HISTORY_STATES, error);

    g_autoptr(Snapshot) snapshot =
        selection_has(selection, SELECTOR_RELEASE)
            ? release_open(computed->store, computed->dataset, computed->number, selection, error)
            : open_snapshot(computed, error);
    if (!snapshot)
        return NULL;
    if (computed->kind == COMPUTED_GAPS)
        return gaps_open(snapshot, selection, computed->expect, error);
    return computed->kind == COMPUTED_COLUMNS ? select_shaped_summary(snapshot, selection, error)
                                              : select_shaped(snapshot, selection, error);
}

static bool is_csv(const Computed *computed)
{
    return g_str_equal(computed->format->extension, "csv");
}

/* The rows as its file has them. CSV has no types, so there a report's names are guarded. */
static Source *open_file_rows(void *data, GError **error)
{
    const Computed *computed = data;
    Source *rows = computed_open_rows(data, error);
    if (!rows || !is_csv(computed))
        return rows;
    size_t count = rows->schema->count;
    switch (computed->kind) {
    case COMPUTED_HISTORY:
        return spreadsheet_open(rows, count - AUTHOR_COLUMNS, count);
    case COMPUTED_COLUMNS:
        return spreadsheet_open(rows, 0, 1);
    case COMPUTED_GAPS:
        return spreadsheet_open(rows, 0, count);
    default:
        return rows;
    }
}

int64_t computed_cells(const Computed *computed)
{
    /* Two rows can be filled up to the limit. */
    if (selection_has(&computed->selection, SELECTOR_FILL))
        return LIMIT_SHAPED_CELLS;
    g_autoptr(Snapshot) snapshot = open_snapshot(computed, NULL);
    if (!snapshot)
        return 0;
    Interval times = computed->selection.times;
    if (computed->kind == COMPUTED_CHANGES &&
        g_array_index(computed->versions, int64_t, 0) == computed->number - 1)
        times = interval_intersect(times, snapshot->version->touched);

    g_autoptr(Snapshot) chosen = snapshot_where(snapshot, computed->selection.conditions);
    g_autoptr(GPtrArray) segments = segments_within(chosen->segments, times);
    int64_t rows = 0;
    for (size_t i = 0; i < segments->len; i++)
        rows += ((const Segment *)segments->pdata[i])->rows;
    g_autoptr(Schema) needed = selection_needed(&computed->selection, snapshot->version->schema);
    const Selection *selection = &computed->selection;
    const unsigned read_one_end =
        1U << SELECTOR_RANGE | 1U << SELECTOR_COLUMNS | 1U << SELECTOR_HEAD | 1U << SELECTOR_TAIL;
    if (computed->kind == COMPUTED_ROWS && selection->kept && !needed->key_count &&
        !(selection->given & ~read_one_end))
        rows = MIN(rows - BLOCK_ROWS, selection->kept) + BLOCK_ROWS;
    /* Each row may have a time and a series of its own. */
    if (selection_has(&computed->selection, SELECTOR_WIDE) && needed->key_count)
        rows *= MIN(rows, LIMIT_COLUMNS);
    return MIN(rows, INT64_MAX / (LIMIT_COLUMNS + 1)) * (int64_t)(needed->count + 1);
}

int64_t computed_rows_at_most(const Computed *computed)
{
    const unsigned keep_rows = 1U << SELECTOR_RANGE | 1U << SELECTOR_COLUMNS;
    if (computed->kind != COMPUTED_ROWS || computed->selection.given & ~keep_rows)
        return -1;
    g_autoptr(Snapshot) snapshot = open_snapshot(computed, NULL);
    if (!snapshot)
        return -1;
    Interval times = computed->selection.times;
    g_autoptr(GPtrArray) segments = segments_within(snapshot->segments, times);
    int64_t rows = 0, doubtful = 0;
    for (size_t i = 0; i < segments->len; i++) {
        const Segment *segment = segments->pdata[i];
        rows += segment->rows;
        if (segment->times.from < times.from || segment->times.to > times.to)
            doubtful += segment->rows;
    }
    return doubtful <= rows / 8 ? rows : -1;
}

static bool write_format(const Computed *computed, int fd, GError **error)
{
    g_auto(Imprint) imprint = {0};
    if (!imprint_of_version(computed->store, computed->dataset, computed->number,
                            computed->selectors, &imprint, error))
        return false;
    /* A report is no copy of the rows, and must not be taken for one with edits. */
    g_autofree char *printed = computed->kind == COMPUTED_ROWS ? imprint_print(&imprint) : NULL;
    const OutputRows rows = {open_file_rows, (void *)computed,
                             store_scratch_directory(computed->store), printed, computed->title};
    return output_format_holds(computed->format, &rows, error) &&
           computed->format->write(&rows, fd, error);
}

static void held_free(void *data)
{
    GString *text = data;
    held_bytes -= text->len;
    g_string_free(text, true);
}

/* A CSV file in the making. It starts in memory, and moves to the disk if it grows too large. */
typedef struct {
    const Computed *computed;
    GString *text; /* NULL once it has moved */
    int fd;
} Output;

static bool output_hold(Output *output, const GString *more)
{
    if (output->text->len + more->len > HELD_FILE_BYTES)
        return false;
    if (atomic_fetch_add(&held_bytes, more->len) + more->len > HELD_BYTES) {
        held_bytes -= more->len;
        return false;
    }
    g_string_append_len(output->text, more->str, (gssize)more->len);
    return true;
}

static int scratch_open(const Computed *computed, GError **error)
{
    return file_open_scratch(store_scratch_directory(computed->store), error);
}

static bool output_add(void *data, const GString *more, GError **error)
{
    Output *output = data;
    if (output->text) {
        if (output_hold(output, more))
            return true;
        output->fd = scratch_open(output->computed, error);
        if (output->fd < 0 || !file_write(output->fd, output->text->str, output->text->len, error))
            return false;
        g_clear_pointer(&output->text, held_free);
    }
    return file_write(output->fd, more->str, more->len, error);
}

static Content *content_of_scratch(int fd, bool is_complete)
{
    if (is_complete)
        return content_of_file(fd, lseek(fd, 0, SEEK_END));
    if (fd >= 0)
        close(fd);
    return NULL;
}

static Content *make_csv(const Computed *computed, GError **error)
{
    g_autoptr(Source) source = open_file_rows((void *)computed, error);
    Output output = {computed, g_string_new(NULL), -1};
    bool is_complete = source && csv_print_source(source, output_add, &output, error);
    GString *text = output.text;
    if (is_complete && text)
        return content_of_bytes(g_bytes_new_with_free_func(text->str, text->len, held_free, text));
    g_clear_pointer(&text, held_free);
    return content_of_scratch(output.fd, is_complete);
}

static Content *make_on_disk(const Computed *computed, GError **error)
{
    int fd = scratch_open(computed, error);
    return content_of_scratch(fd, fd >= 0 && write_format(computed, fd, error));
}

Content *computed_make(const Computed *computed, GError **error)
{
    Content *content = is_csv(computed) ? make_csv(computed, error) : make_on_disk(computed, error);
    if (!content)
        refusal_to_not_found(error);
    return content;
}

bool computed_write(const Computed *computed, int fd, GError **error)
{
    if (!computed->format->needs_own_file)
        return write_format(computed, fd, error);
    g_autoptr(Content) content = computed_make(computed, error);
    return content && content_write(content, fd, error);
}
