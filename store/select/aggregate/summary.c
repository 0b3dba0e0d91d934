/* Sums up each block on its own core, and then the blocks in order. */
#include "store/select/aggregate/summary.h"

#include "store/table/source_map.h"
#include "store/table/statistics.h"
#include "store/table/unit.h"

enum {
    FIELD_NAME,
    FIELD_TYPE,
    FIELD_COUNT,
    FIELD_MISSING,
    FIELD_MIN,
    FIELD_MAX,
    FIELD_MEAN,
    FIELD_FIRST_TIME,
    FIELD_LAST_TIME,
    FIELD_UNIT,
    FIELDS
};

static const char *const FIELD_NAMES[FIELDS] = {
    "name", "type", "count", "missing", "min", "max", "mean", "first_time", "last_time", "unit",
};

/* The statistics of one block, or of all so far. */
typedef struct {
    const Schema *schema;
    Statistics time; /* its count is that of the rows */
    Statistics columns[];
} Totals;

typedef struct {
    Source source;
    Source *input;
    Schema *summed;
    Totals *known;
    bool done;
} Summary;

static Totals *totals_new(const Schema *schema)
{
    Totals *totals = g_malloc0(sizeof(Totals) + schema->count * sizeof(Statistics));
    totals->schema = schema;
    return totals;
}

static void totals_free(void *data)
{
    Totals *totals = data;
    for (size_t i = 0; i < totals->schema->count; i++)
        statistics_clear(&totals->columns[i]);
    g_free(totals);
}

static void *totals_of_block(const Block *block, const void *schema, G_GNUC_UNUSED GError **error)
{
    Totals *totals = totals_new(schema);
    totals->time = (Statistics){.count = (int64_t)block->rows,
                                .first_time = block->times[0],
                                .last_time = block->times[block->rows - 1]};
    for (size_t i = 0; i < totals->schema->count; i++)
        totals->columns[i] =
            statistics_of(block, i, type_is_numeric(totals->schema->columns[i].type));
    return totals;
}

static bool totals_merge(void *next, void *data, G_GNUC_UNUSED GError **error)
{
    Totals *totals = next, *total = data;
    statistics_merge(&total->time, &totals->time);
    for (size_t i = 0; i < total->schema->count; i++)
        statistics_merge(&total->columns[i], &totals->columns[i]);
    return true;
}

static bool totals_add_rows(Totals *total, Source *input, GError **error)
{
    g_autoptr(SourceMap) blocks = source_map(input, totals_of_block, total->schema, totals_free);
    return source_map_drain(blocks, totals_merge, total, error);
}

static Cell cell_of_string(const char *text)
{
    return cell_of_text(text, text ? strlen(text) : 0);
}

static void add_row(Block *block, const Totals *total, const char *name, const char *type,
                    const char *unit, const Statistics *statistics)
{
    const Schema *schema = total->schema;
    bool timed = statistics->count && schema->time_name;
    g_autofree char *first_time = timed ? time_dup(&schema->time, statistics->first_time) : NULL;
    g_autofree char *last_time = timed ? time_dup(&schema->time, statistics->last_time) : NULL;

    Cell cells[FIELDS] = {
        [FIELD_NAME] = cell_of_string(name),
        [FIELD_TYPE] = cell_of_string(type),
        [FIELD_COUNT] = {.digits = statistics->count, .form = FORM_INTEGER},
        [FIELD_MISSING] = {.digits = total->time.count - statistics->count, .form = FORM_INTEGER},
        [FIELD_MIN] = cell_of_string(statistics->min.spelling),
        [FIELD_MAX] = cell_of_string(statistics->max.spelling),
        [FIELD_FIRST_TIME] = cell_of_string(first_time),
        [FIELD_LAST_TIME] = cell_of_string(last_time),
        [FIELD_UNIT] = cell_of_string(unit),
    };
    char buffer[DECIMAL128_PRINT_MAX];
    if (statistics->min.spelling)
        cells[FIELD_MEAN] =
            decimal128_to_cell(decimal128_mean(statistics->sum, statistics->count), buffer);

    for (size_t i = 0; i < FIELDS; i++)
        vector_set(&block->columns[i], block->rows, cells[i]);
    block->times[block->rows++] = 0;
}

static bool summary_next(Source *source, Block **block, GError **error)
{
    Summary *summary = (Summary *)source;
    const Schema *schema = summary->summed;
    if (summary->done)
        return true;
    summary->done = true;

    Totals *total = summary->known;
    if (!totals_add_rows(total, summary->input, error))
        return false;
    *block = block_new(FIELDS, schema->count + 1);
    if (schema->time_name)
        add_row(*block, total, schema->time_name, "time", NULL, &total->time);
    for (size_t i = 0; i < schema->count; i++)
        add_row(*block, total, schema->columns[i].name, type_name(schema->columns[i].type),
                column_unit(&schema->columns[i]), &total->columns[i]);
    return true;
}

static void summary_free(Source *source)
{
    totals_free(((Summary *)source)->known);
    schema_unref(((Summary *)source)->summed);
    source_free(((Summary *)source)->input);
    g_free(source);
}

Source *summary_new(const Schema *summed)
{
    Schema *schema = schema_new(NULL, summed->time);
    for (size_t i = 0; i < FIELDS; i++)
        schema_add(schema, &(Column){.name = (char *)FIELD_NAMES[i], .type = TYPE_TEXT});

    Summary *summary = g_new0(Summary, 1);
    summary->source = (Source){.schema = schema, .next = summary_next, .free = summary_free};
    summary->summed = schema_ref(summed);
    summary->known = totals_new(summed);
    return &summary->source;
}

void summary_add_rows(Source *summary, Source *input)
{
    ((Summary *)summary)->input = input;
}

void summary_add(Source *summary, int64_t rows, Interval times, Statistics *columns)
{
    Totals *total = ((Summary *)summary)->known;
    statistics_merge(
        &total->time,
        &(Statistics){.count = rows, .first_time = times.from, .last_time = times.to - 1});
    for (size_t i = 0; i < total->schema->count; i++) {
        /* A chunk adds up whatever looks like numbers, also in a column of text. */
        Statistics counted = {.count = columns[i].count,
                              .first_time = columns[i].first_time,
                              .last_time = columns[i].last_time};
        statistics_merge(&total->columns[i],
                         type_is_numeric(total->schema->columns[i].type) ? &columns[i] : &counted);
    }
}
