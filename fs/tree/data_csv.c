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
    CACHED_PASSES = 128,
    CACHED_PASS_BYTES = 104 << 20, /* a little more than the budget lets passes have */
    TAIL_BYTES = 128 << 10,        /* about what is decoded for a read at the very end */
};

/* Some bytes of the file: the rows within @times of some segments. With none, it is the header. */
typedef struct {
    int64_t start, end;
    size_t first, count;
    Interval times;
    Interval pass; /* once it is divided: the times that were read together; else empty */
    size_t slice;  /* of that pass, or the piece of its one segment */
    atomic_bool was_printed;
} Portion;

typedef struct {
    Snapshot *snapshot;
    pthread_mutex_t lock; /* guards the array; a portion that has been found never moves */
    GPtrArray *portions;
} DataFile;

/* Of all open files. A pass's key is "FILE/WINDOW/TIME/", where FILE is its file's address. */
static Cache *passes;

static void passes_start(void)
{
    passes = cache_new(CACHED_PASSES, CACHED_PASS_BYTES, (GDestroyNotify)pass_unref);
}

static WindowReader reader_of(const DataFile *file, const Portion *portion)
{
    const Snapshot *snapshot = file->snapshot;
    return (WindowReader){snapshot->store, snapshot->version->schema,
                          (Segment *const *)snapshot->segments->pdata + portion->first,
                          portion->count, NULL};
}

static char *pass_key(const DataFile *file, const Portion *portion, Interval times)
{
    return g_strdup_printf("%p/%zu/%" G_GINT64_FORMAT "/", (const void *)file, portion->first,
                           times.from);
}

/* The pass that is kept under @key, or else @offer, which is then kept. Either may be NULL. */
static Pass *passes_find(const char *key, const Pass *offer)
{
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(passes, key, &is_new);
    if (is_new)
        cache_fill(entry, offer ? pass_ref(offer) : NULL, offer ? (int64_t)offer->memory_bytes : 0,
                   NULL);
    const Pass *pass = cache_await(entry, NULL);
    return pass ? pass_ref(pass) : NULL;
}

/*
 * A pass is kept until each of its slices has been printed once, or the room is needed. It is not
 * read again, since many readers would then keep pushing each other's passes out.
 */
static Block *slice_read(const DataFile *file, Portion *portion, GError **error)
{
    g_autofree char *key = pass_key(file, portion, portion->pass);
    g_autoptr(Pass) pass = passes_find(key, NULL);
    if (!pass) {
        WindowReader reader = reader_of(file, portion);
        return slice_decode(&reader, portion->times, error);
    }
    if (!atomic_exchange(&portion->was_printed, true) && --pass->slices_wanted == 0)
        cache_forget(passes, key);
    return pass_rows(pass, portion->slice);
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
    Portion *portion = section->what;
    const Schema *schema = file->snapshot->version->schema;
    if (!portion->count) {
        csv_print_header(out, schema);
        return true;
    }
    g_autoptr(Block) block = portion->count > 1 ? slice_read(file, portion, error)
                                                : segment_rows(file, portion->first, portion->slice,
                                                               portion->times, error);
    if (block)
        csv_print_rows(out, schema, block);
    return block;
}

/* Appends @portion with a size of @bytes, after the last of @portions. */
static void portions_add(GPtrArray *portions, Portion portion, int64_t bytes)
{
    portion.start = portions->len ? ((Portion *)portions->pdata[portions->len - 1])->end : 0;
    portion.end = portion.start + bytes;
    if (bytes)
        g_ptr_array_add(portions, g_memdup2(&portion, sizeof portion));
}

static void add_slices(DataFile *file, const Portion *whole, Pass *pass, GPtrArray *found)
{
    g_autofree int64_t *sizes = pass_measure(pass, file->snapshot->version->schema);
    for (size_t i = 0; i < pass_slice_count(pass); i++)
        portions_add(found,
                     (Portion){.first = whole->first,
                               .count = whole->count,
                               .times = pass_slice_times(pass, i),
                               .pass = pass->times,
                               .slice = i},
                     sizes[i]);
    pass->slices_wanted = found->len;

    g_autofree char *key = pass_key(file, whole, pass->times);
    pass_unref(passes_find(key, pass));
}

static size_t piece_count(const DataFile *file, size_t index)
{
    return segment_piece_count(file->snapshot->segments->pdata[index],
                               file->snapshot->version->schema);
}

/* For segments that are in key order within @times: one alone, or several at a single time. */
static bool add_pieces(const DataFile *file, const Portion *whole, Interval times, GPtrArray *found,
                       GError **error)
{
    for (size_t i = whole->first; i < whole->first + whole->count; i++) {
        for (size_t piece = 0; piece < piece_count(file, i); piece++) {
            g_autoptr(Block) block = segment_rows(file, i, piece, times, error);
            if (!block)
                return false;
            portions_add(
                found,
                (Portion){.first = i, .count = 1, .times = times, .pass = times, .slice = piece},
                schema_rows_bytes(file->snapshot->version->schema, (int64_t)block->rows,
                                  block_cell_bytes(block, 0, block->rows)));
        }
    }
    return true;
}

/* Adds to @found the portions for one end of @times, and narrows @times to theirs. */
static bool add_end(DataFile *file, const Portion *whole, PassSide side, Interval *times,
                    GPtrArray *found, GError **error)
{
    WindowReader reader = reader_of(file, whole);
    g_autoptr(Pass) pass = NULL;
    if (whole->count > 1 && !(pass = pass_read(&reader, *times, side, error)))
        return false;
    *times = pass ? pass->times : whole->times;
    if (!pass || !pass->blocks)
        return add_pieces(file, whole, *times, found, error);
    add_slices(file, whole, pass, found);
    return true;
}

/* Takes one pass off the portion at @index, at the end that is nearer to @offset. */
static bool portion_divide(DataFile *file, size_t index, int64_t offset, GError **error)
{
    about_to_block();
    Portion *rest = file->portions->pdata[index];
    bool from_end = offset - rest->start > rest->end - offset;
    Interval taken = rest->times;
    if (from_end && index + 1 == file->portions->len && rest->end - offset < TAIL_BYTES / 2)
        taken = interval_fraction(taken, (rest->end - rest->start) / TAIL_BYTES + 1, PASS_FROM_END);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (!add_end(file, rest, from_end ? PASS_FROM_END : PASS_FROM_START, &taken, found, error))
        return false;

    Portion left = *rest;
    int64_t bytes = found->len ? ((Portion *)found->pdata[found->len - 1])->end : 0;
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
        Portion *portion = g_ptr_array_steal_index(found, 0);
        portion->start += start;
        portion->end += start;
        g_ptr_array_insert(file->portions, (int)at, portion);
    }
    return true;
}

static size_t portion_at(const GPtrArray *portions, int64_t offset)
{
    size_t low = 0;
    for (size_t high = portions->len - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < ((const Portion *)portions->pdata[middle])->end)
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
        size_t index = portion_at(file->portions, offset);
        Portion *portion = file->portions->pdata[index];
        if (portion->count && interval_is_empty(portion->pass) &&
            (portion->count > 1 || piece_count(file, portion->first) > 1))
            going = portion_divide(file, index, offset, error);
        else
            *section = (Section){portion->start, portion->end, portion};
    }
    pthread_mutex_unlock(&file->lock);
    return going;
}

static void data_free(void *data)
{
    DataFile *file = data;
    g_autofree char *prefix = g_strdup_printf("%p/", data);
    cache_forget(passes, prefix);
    g_ptr_array_unref(file->portions);
    snapshot_unref(file->snapshot);
    g_free(file);
}

Content *data_csv_open(Store *store, int64_t dataset, int64_t number, GError **error)
{
    static const SectionKind KIND = {data_find, data_print, data_free};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, passes_start);

    Snapshot *snapshot = snapshot_open(store, dataset, number, error);
    if (!snapshot)
        return NULL;
    DataFile *file = g_new(DataFile, 1);
    *file = (DataFile){snapshot, PTHREAD_MUTEX_INITIALIZER, g_ptr_array_new_with_free_func(g_free)};

    const Schema *schema = snapshot->version->schema;
    const GPtrArray *segments = snapshot->segments;
    portions_add(file->portions, (Portion){0}, schema_header_bytes(schema));
    for (size_t first = 0, end; first < segments->len; first = end) {
        end = segments_window_end(segments, first);
        int64_t bytes = 0;
        for (size_t i = first; i < end; i++) {
            const Segment *segment = segments->pdata[i];
            bytes += schema_rows_bytes(schema, segment->rows, segment->cell_bytes);
        }
        portions_add(file->portions,
                     (Portion){.first = first,
                               .count = end - first,
                               .times = segments_times(segments, first, end),
                               .pass = INTERVAL_NONE},
                     bytes);
    }
    return content_of_sections(((Portion *)file->portions->pdata[file->portions->len - 1])->end,
                               &KIND, file);
}
