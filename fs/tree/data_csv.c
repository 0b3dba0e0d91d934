/*
 * The states tell where each window starts in the file. A window of one segment is one section.
 * Where the slices of a larger one start is known only once it is decoded, so it is divided when a
 * read first reaches it.
 */
#include "fs/tree/data_csv.h"

#include "fs/tree/printed.h"
#include "store/base/blocking.h"
#include "store/base/cache.h"
#include "store/output/csv.h"
#include "store/select/snapshot.h"
#include "store/select/window.h"
#include "store/table/cell_print.h"

enum {
    CACHED_PASSES = 8,
    CACHED_PASS_BYTES = 96 << 20,
};

/* Some bytes of the file: the rows within @times of some segments. With none, it is the header. */
typedef struct {
    int64_t start, end;
    size_t first, count;
    Interval times;
    Interval pass; /* once it is divided: the times that were read together; else empty */
    size_t slice;  /* of that pass, or the piece of its one segment */
} Stretch;

typedef struct {
    Snapshot *snapshot;
    Cache *passes;
    pthread_mutex_t lock; /* guards the array; a stretch that has been found never changes */
    GPtrArray *stretches;
} DataFile;

static WindowReader reader_of(const DataFile *file, const Stretch *stretch)
{
    const Snapshot *snapshot = file->snapshot;
    return (WindowReader){snapshot->store, snapshot->version->schema,
                          (Segment *const *)snapshot->segments->pdata + stretch->first,
                          stretch->count, NULL};
}

static char *pass_key(const Stretch *stretch, Interval times)
{
    return g_strdup_printf("%zu/%" G_GINT64_FORMAT "/", stretch->first, times.from);
}

static void pass_keep(CacheEntry *entry, Pass *pass, GError *error)
{
    cache_fill(entry, pass, pass ? (int64_t)pass->memory_bytes : 0, error);
}

static Block *slice_read(DataFile *file, const Stretch *stretch, GError **error)
{
    g_autofree char *key = pass_key(stretch, stretch->pass);
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(file->passes, key, &is_new);
    if (is_new) {
        WindowReader reader = reader_of(file, stretch);
        GError *cause = NULL;
        Pass *again = pass_read(&reader, stretch->pass, PASS_WHOLE, &cause);
        pass_keep(entry, again, cause);
    }
    Pass *pass = cache_await(entry, error);
    Block *block = pass ? pass_rows(pass, stretch->slice) : NULL;
    if (pass && atomic_fetch_sub(&pass->slices_wanted, 1) == 1)
        cache_forget(file->passes, key);
    return block;
}

static Block *segment_rows(const DataFile *file, size_t index, size_t piece, Interval times,
                           GError **error)
{
    const Snapshot *snapshot = file->snapshot;
    return segment_read_through(snapshot->store, snapshot->segments->pdata[index],
                                snapshot->version->schema, piece, times, NULL, error);
}

static bool data_print(void *data, const Section *section, GString *out, GError **error)
{
    DataFile *file = data;
    const Stretch *stretch = section->what;
    const Schema *schema = file->snapshot->version->schema;
    if (!stretch->count) {
        csv_print_header(out, schema);
        return true;
    }
    g_autoptr(Block) block = stretch->count > 1 ? slice_read(file, stretch, error)
                                                : segment_rows(file, stretch->first, stretch->slice,
                                                               stretch->times, error);
    if (block)
        csv_print_rows(out, schema, block);
    return block;
}

/* Appends @stretch with a size of @bytes, after the last of @stretches. */
static void stretches_add(GPtrArray *stretches, Stretch stretch, int64_t bytes)
{
    stretch.start = stretches->len ? ((Stretch *)stretches->pdata[stretches->len - 1])->end : 0;
    stretch.end = stretch.start + bytes;
    if (bytes)
        g_ptr_array_add(stretches, g_memdup2(&stretch, sizeof stretch));
}

static void add_slices(DataFile *file, const Stretch *whole, Pass *pass, GPtrArray *found)
{
    g_autofree int64_t *sizes = pass_measure(pass, file->snapshot->version->schema);
    for (size_t i = 0; i < pass_slice_count(pass); i++)
        stretches_add(
            found,
            (Stretch){0, 0, whole->first, whole->count, pass_slice_times(pass, i), pass->times, i},
            sizes[i]);
    pass->slices_wanted = found->len;

    g_autofree char *key = pass_key(whole, pass->times);
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(file->passes, key, &is_new);
    if (is_new)
        pass_keep(entry, pass_ref(pass), NULL);
    cache_await(entry, NULL);
}

static size_t piece_count(const DataFile *file, size_t index)
{
    return segment_piece_count(file->snapshot->segments->pdata[index],
                               file->snapshot->version->schema);
}

/* For segments that are in key order within @times: one alone, or several at a single time. */
static bool add_pieces(const DataFile *file, const Stretch *whole, Interval times, GPtrArray *found,
                       GError **error)
{
    for (size_t i = whole->first; i < whole->first + whole->count; i++) {
        for (size_t piece = 0; piece < piece_count(file, i); piece++) {
            g_autoptr(Block) block = segment_rows(file, i, piece, times, error);
            if (!block)
                return false;
            stretches_add(found, (Stretch){0, 0, i, 1, times, times, piece},
                          schema_rows_bytes(file->snapshot->version->schema, (int64_t)block->rows,
                                            block_cell_bytes(block, 0, block->rows)));
        }
    }
    return true;
}

/* Adds to @found the stretches for some @times at one end of @whole. */
static bool add_end(DataFile *file, const Stretch *whole, PassExtent extent, Interval *times,
                    GPtrArray *found, GError **error)
{
    WindowReader reader = reader_of(file, whole);
    g_autoptr(Pass) pass = NULL;
    if (whole->count > 1 && !(pass = pass_read(&reader, whole->times, extent, error)))
        return false;
    *times = pass ? pass->times : whole->times;
    if (!pass || !pass->blocks)
        return add_pieces(file, whole, *times, found, error);
    add_slices(file, whole, pass, found);
    return true;
}

/* Takes one pass off the stretch at @index, at the end that is nearer to @offset. */
static bool stretch_divide(DataFile *file, size_t index, int64_t offset, GError **error)
{
    about_to_block();
    Stretch *rest = file->stretches->pdata[index];
    bool from_end = offset - rest->start > rest->end - offset;
    Interval taken;
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (!add_end(file, rest, from_end ? PASS_FROM_END : PASS_FROM_START, &taken, found, error))
        return false;

    Stretch left = *rest;
    int64_t bytes = found->len ? ((Stretch *)found->pdata[found->len - 1])->end : 0;
    if (from_end) {
        left.end -= bytes;
        left.times.to = taken.from;
    } else {
        left.start += bytes;
        left.times.from = taken.to;
    }
    if (left.start > left.end || (interval_is_empty(left.times) && left.start < left.end))
        return fail(error, ERROR_DAMAGED, "stored rows do not print to their recorded size");

    int64_t start = from_end ? left.end : rest->start;
    *rest = left;
    for (size_t at = index + from_end; found->len; at++) {
        Stretch *stretch = g_ptr_array_steal_index(found, 0);
        stretch->start += start;
        stretch->end += start;
        g_ptr_array_insert(file->stretches, (int)at, stretch);
    }
    return true;
}

static size_t stretch_at(const GPtrArray *stretches, int64_t offset)
{
    size_t low = 0;
    for (size_t high = stretches->len - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < ((const Stretch *)stretches->pdata[middle])->end)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool data_find(void *data, int64_t offset, Section *section, GError **error)
{
    DataFile *file = data;
    blocking_lock(&file->lock);
    bool going = true;
    for (*section = (Section){0}; going && !section->what;) {
        size_t index = stretch_at(file->stretches, offset);
        const Stretch *stretch = file->stretches->pdata[index];
        if (stretch->count && interval_is_empty(stretch->pass) &&
            (stretch->count > 1 || piece_count(file, stretch->first) > 1))
            going = stretch_divide(file, index, offset, error);
        else
            *section = (Section){stretch->start, stretch->end, stretch};
    }
    pthread_mutex_unlock(&file->lock);
    return going;
}

static void data_free(void *data)
{
    DataFile *file = data;
    cache_free(file->passes);
    g_ptr_array_unref(file->stretches);
    snapshot_unref(file->snapshot);
    g_free(file);
}

Content *data_csv_open(Store *store, int64_t dataset, int64_t number, GError **error)
{
    static const SectionKind KIND = {data_find, data_print, data_free};
    Snapshot *snapshot = snapshot_open(store, dataset, number, error);
    if (!snapshot)
        return NULL;
    DataFile *file = g_new(DataFile, 1);
    *file = (DataFile){snapshot,
                       cache_new(CACHED_PASSES, CACHED_PASS_BYTES, (GDestroyNotify)pass_unref),
                       PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(g_free)};

    const Schema *schema = snapshot->version->schema;
    const GPtrArray *segments = snapshot->segments;
    stretches_add(file->stretches, (Stretch){0}, schema_header_bytes(schema));
    for (size_t first = 0, end; first < segments->len; first = end) {
        end = segments_window_end(segments, first);
        int64_t bytes = 0;
        for (size_t i = first; i < end; i++) {
            const Segment *segment = segments->pdata[i];
            bytes += schema_rows_bytes(schema, segment->rows, segment->cell_bytes);
        }
        stretches_add(file->stretches,
                      (Stretch){0, 0, first, end - first, segments_times(segments, first, end),
                                INTERVAL_NONE, 0},
                      bytes);
    }
    return content_of_sections(((Stretch *)file->stretches->pdata[file->stretches->len - 1])->end,
                               &KIND, file);
}
