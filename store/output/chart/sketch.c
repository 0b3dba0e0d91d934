/* Gathers blocks into the buckets of a sketch. */
#include "store/output/chart/sketch.h"

#include "store/select/aggregate/series.h"
#include "store/value/number.h"

enum {
    BUCKETS_PER_LINE = 2048, /* at least half are in use, which is one for each pixel */
    KEY_LENGTH = 200,        /* characters that a name keeps of each key */
    BUCKETS_IN_ALL = 160000,
};

static void trace_free(void *data)
{
    Trace *trace = data;
    g_free(trace->name);
    g_free(trace->buckets);
    g_free(trace);
}

void sketch_free(Sketch *sketch)
{
    schema_unref(sketch->schema);
    g_hash_table_unref(sketch->by_keys);
    g_ptr_array_unref(sketch->traces);
    g_free(sketch);
}

static Sketch *sketch_new(const Schema *schema)
{
    Sketch *sketch = g_new0(Sketch, 1);
    sketch->schema = schema_ref(schema);
    sketch->traces = g_ptr_array_new_with_free_func(trace_free);
    sketch->by_keys = g_hash_table_new(NULL, NULL);
    sketch->times = INTERVAL_NONE;
    sketch->bucket_count = BUCKETS_PER_LINE;
    for (size_t i = 0; i < schema->count; i++)
        if (type_is_numeric(schema->columns[i].type) && !schema_is_key(schema, i) &&
            sketch->number_columns++ < SKETCH_PANELS)
            sketch->columns[sketch->panel_count++] = i;
    return sketch;
}

static inline void bucket_add(Bucket *bucket, Point point)
{
    if (G_UNLIKELY(bucket->state != BUCKET_FILLED))
        *bucket = (Bucket){BUCKET_FILLED, point.time, point.time, point, point};
    else if (point.value < bucket->low.value)
        bucket->low = point;
    else if (point.value > bucket->high.value)
        bucket->high = point;
    bucket->last_time = point.time;
}

static Bucket bucket_join(Bucket earlier, Bucket later)
{
    if (earlier.state != BUCKET_FILLED || later.state != BUCKET_FILLED)
        return earlier.state > later.state ? earlier : later;
    bucket_add(&earlier, later.low);
    bucket_add(&earlier, later.high);
    earlier.last_time = later.last_time;
    return earlier;
}

/* Doubles the length of a bucket, and leaves each line with @bucket_count of them. */
static void join_buckets(Sketch *sketch, size_t bucket_count)
{
    for (size_t i = 0; i < sketch->traces->len; i++) {
        Trace *trace = sketch->traces->pdata[i];
        Bucket *joined = g_new0(Bucket, sketch->panel_count * bucket_count);
        for (size_t panel = 0; panel < sketch->panel_count; panel++) {
            const Bucket *line = sketch_line(sketch, trace, panel);
            for (size_t at = 0; at < sketch->bucket_count / 2; at++)
                joined[panel * bucket_count + at] = bucket_join(line[2 * at], line[2 * at + 1]);
        }
        g_free(trace->buckets);
        trace->buckets = joined;
    }
    sketch->bucket_count = bucket_count;
    sketch->shift++;
}

void sketch_coarsen(Sketch *sketch)
{
    join_buckets(sketch, sketch->bucket_count / 2);
}

static size_t bucket_of(const Sketch *sketch, int64_t time)
{
    return ticks_between(sketch->times.from, time) >> sketch->shift;
}

static Trace *add_trace(Sketch *sketch, char *name)
{
    while ((sketch->traces->len + 1) * sketch->panel_count * sketch->bucket_count > BUCKETS_IN_ALL)
        sketch_coarsen(sketch);
    Trace *trace = g_new(Trace, 1);
    trace->name = name;
    trace->buckets = g_new0(Bucket, sketch->panel_count * sketch->bucket_count);
    g_ptr_array_add(sketch->traces, trace);
    return trace;
}

static char *name_series(const Schema *schema, const Block *block, size_t row)
{
    GString *name = g_string_new(NULL);
    for (size_t i = 0; i < schema->key_count; i++) {
        g_autofree char *key = cell_dup(vector_get(&block->columns[schema->keys[i]], row));
        if (g_utf8_strlen(key, -1) > KEY_LENGTH)
            *g_utf8_offset_to_pointer(key, KEY_LENGTH) = '\0';
        g_string_append_printf(name, "%s%s", i ? ", " : "", key);
    }
    return g_string_free(name, false);
}

static Trace *find_trace(Sketch *sketch, const Block *block, size_t row)
{
    void *hash = GSIZE_TO_POINTER(series_hash(block, sketch->schema, row));
    Trace *trace = g_hash_table_lookup(sketch->by_keys, hash);
    if (trace)
        return trace;

    size_t limit = SKETCH_LINES / sketch->panel_count;
    if (sketch->traces->len >= limit)
        return sketch->traces->len > limit ? sketch->traces->pdata[limit] : add_trace(sketch, NULL);
    trace = add_trace(sketch, name_series(sketch->schema, block, row));
    g_hash_table_insert(sketch->by_keys, hash, trace);
    return trace;
}

/* Each row's bucket in the first panel. */
static Bucket **find_buckets(Sketch *sketch, const Block *block)
{
    g_auto(SeriesIndex) series = series_index(block, sketch->schema, 0, block->rows);
    g_autofree Trace **traces = g_new(Trace *, series.count);
    for (size_t i = 0; i < series.count; i++)
        traces[i] = find_trace(sketch, block, series.first_row[i]);

    int64_t last_time = block->times[block->rows - 1];
    sketch->times = interval_join(sketch->times, (Interval){block->times[0], last_time + 1});
    while (bucket_of(sketch, last_time) >= sketch->bucket_count)
        join_buckets(sketch, sketch->bucket_count);

    Bucket **buckets = g_new(Bucket *, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        buckets[row] = traces[series.of_row[row]]->buckets + bucket_of(sketch, block->times[row]);
    return buckets;
}

static void add_block(Sketch *sketch, const Block *block)
{
    /* A last bit off does not show, and a product is far quicker than an exact conversion. */
    double units[FORM_TEXT] = {[FORM_INTEGER] = 1};
    for (size_t form = FORM_INTEGER + 1; form < FORM_TEXT; form++)
        units[form] = units[form - 1] / 10;

    g_autofree Bucket **buckets = find_buckets(sketch, block);
    for (size_t panel = 0; panel < sketch->panel_count; panel++) {
        const Vector cells = block->columns[sketch->columns[panel]];
        size_t offset = panel * sketch->bucket_count;
        for (size_t row = 0, rows = block->rows; row < rows; row++) {
            Bucket *bucket = buckets[row] + offset;
            uint8_t form = cells.forms[row];
            if (form == FORM_EMPTY) {
                bucket->state = MAX(bucket->state, BUCKET_BLANK);
                continue;
            }
            double value = form == FORM_TEXT ? number_to_double(vector_get(&cells, row))
                                             : (double)cells.values[row] * units[form];
            bucket_add(bucket, (Point){block->times[row], value});
        }
    }
}

Sketch *sketch_read(Source *source, GError **error)
{
    g_autoptr(Sketch) sketch = sketch_new(source->schema);
    while (sketch->panel_count && source->schema->time_name) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return NULL;
        if (!block)
            break;
        add_block(sketch, block);
    }
    return g_steal_pointer(&sketch);
}
