/*
 * Files that still hold their segments fix the cuts, and only the gaps between them are divided
 * anew. So rows that come or go never shift the rest into other files.
 */
#include "store/output/delta/data_files.h"

#include <inttypes.h>
#include <xxhash.h>

#include "store/parquet/format.h"
#include "store/select/cursor.h"

/* Small files make small rewrites, and large ones quick plans. These are bytes of data.csv. */
enum {
    FILES_WANTED = 16,
    FILE_BYTES_MIN = 1 << 20,
    FILE_BYTES_MAX = 512 << 20,
};

/* Raised when a file or its statistics must be written differently, so that none is kept. */
enum {
    FILE_REVISION = 1
};

static const char FIRST_TAG[] = "seriesfs.first";
static const char COUNT_TAG[] = "seriesfs.count";
static const char DIGEST_TAG[] = "seriesfs.digest";

static const Segment *segment_of(const Snapshot *snapshot, size_t index)
{
    return snapshot->segments->pdata[index];
}

static json_t *digest_segments(const Snapshot *snapshot, size_t first, size_t count)
{
    uint64_t digest = FILE_REVISION;
    for (size_t i = first; i < first + count; i++) {
        uint64_t checksum = segment_checksum(segment_of(snapshot, i));
        digest = XXH3_64bits_withSeed(&checksum, sizeof checksum, digest);
    }
    return json_sprintf("%016" PRIx64, digest);
}

json_t *planned_tags(const Snapshot *snapshot, const PlannedFile *planned)
{
    return json_pack("{so so so}", FIRST_TAG, digest_segments(snapshot, planned->first, 1),
                     COUNT_TAG, json_sprintf("%zu", planned->count), DIGEST_TAG,
                     digest_segments(snapshot, planned->first, planned->count));
}

Source *planned_open(const Snapshot *snapshot, const PlannedFile *planned)
{
    g_autoptr(GPtrArray) segments = g_ptr_array_new_with_free_func((GDestroyNotify)segment_unref);
    for (size_t i = planned->first; i < planned->first + planned->count; i++)
        g_ptr_array_add(segments, segment_ref(segment_of(snapshot, i)));
    return cursor_over(snapshot->store, segments, INTERVAL_ALL, snapshot->version->schema);
}

static const char *tag_of(json_t *add, const char *name)
{
    const char *text = json_string_value(json_object_get(json_object_get(add, "tags"), name));
    return text ? text : "";
}

/* By its last bytes, which a file that was lost, cut or replaced will not have in that place. */
static bool file_is_whole(const DeltaTable *table, const char *name, json_t *add)
{
    const size_t length = strlen(PARQUET_MAGIC);
    int64_t size = MAX(json_integer_value(json_object_get(add, "size")), 0);
    g_autoptr(GBytes) end =
        remote_get_range(table->log.remote, name, size - (int64_t)length, length, NULL);
    return end && memcmp(g_bytes_get_data(end, NULL), PARQUET_MAGIC, length) == 0;
}

/* The paths of the files that exports wrote, by their first segment. */
static GHashTable *index_files(const DeltaTable *table)
{
    GHashTable *index = g_hash_table_new(g_str_hash, g_str_equal);
    json_t *files = table ? table->log.files : NULL, *add;
    const char *path;
    json_object_foreach(files, path, add)
        g_hash_table_insert(index, (char *)tag_of(add, FIRST_TAG), (char *)path);
    return index;
}

/* The table's file that holds segments from @first on. Its count is 0 if there is no such file. */
static PlannedFile find_kept(const Snapshot *snapshot, const DeltaTable *table, GHashTable *index,
                             size_t first)
{
    g_autoptr(json_t) start = digest_segments(snapshot, first, 1);
    const char *path = g_hash_table_lookup(index, json_string_value(start));
    json_t *add = path ? json_object_get(table->log.files, path) : NULL;
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(tag_of(add, COUNT_TAG), 10, 1, snapshot->segments->len - first,
                                    &count, NULL))
        return (PlannedFile){0};

    g_autoptr(json_t) digest = digest_segments(snapshot, first, count);
    if (!g_str_equal(json_string_value(digest), tag_of(add, DIGEST_TAG)) ||
        !file_is_whole(table, path, add))
        return (PlannedFile){0};
    return (PlannedFile){.first = first, .count = count, .kept = path};
}

static void add_planned(GArray *planned_files, const Snapshot *snapshot, PlannedFile planned)
{
    for (size_t i = planned.first; i < planned.first + planned.count; i++)
        planned.rows += segment_of(snapshot, i)->rows;
    g_array_append_val(planned_files, planned);
}

static int64_t segment_bytes(const Snapshot *snapshot, size_t index)
{
    const Segment *segment = segment_of(snapshot, index);
    return schema_rows_bytes(snapshot->version->schema, segment->rows, segment->cell_bytes);
}

/* Cuts the segments from @first up to @end into files. A short rest joins the one before it. */
static void divide_gap(GArray *planned_files, const Snapshot *snapshot, size_t first, size_t end)
{
    int64_t wanted =
        CLAMP(version_csv_bytes(snapshot->version) / FILES_WANTED, FILE_BYTES_MIN, FILE_BYTES_MAX);
    int64_t left = 0, taken = 0;
    for (size_t i = first; i < end; i++)
        left += segment_bytes(snapshot, i);

    for (size_t i = first; i < end; i++) {
        taken += segment_bytes(snapshot, i);
        if (i + 1 < end && (taken < wanted || left - taken < wanted / 2))
            continue;
        add_planned(planned_files, snapshot, (PlannedFile){.first = first, .count = i + 1 - first});
        first = i + 1;
        left -= taken;
        taken = 0;
    }
}

GArray *data_files_plan(const Snapshot *snapshot, const DeltaTable *table)
{
    g_autoptr(GHashTable) index = index_files(table);
    GArray *planned_files = g_array_new(false, false, sizeof(PlannedFile));
    size_t gap = 0, next = 0;
    while (next < snapshot->segments->len) {
        PlannedFile planned = find_kept(snapshot, table, index, next);
        if (!planned.count) {
            next++;
            continue;
        }
        divide_gap(planned_files, snapshot, gap, next);
        add_planned(planned_files, snapshot, planned);
        next += planned.count;
        gap = next;
    }
    divide_gap(planned_files, snapshot, gap, next);
    return planned_files;
}
