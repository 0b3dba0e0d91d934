/* Sums up each block on its own core, and then the blocks in order. */
#include "store/select/aggregate/summary.h"

#include "store/select/aggregate/cell_range.h"
#include "store/table/source_map.h"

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
    FIELDS
};

static const char *const FIELD_NAMES[FIELDS] = {
    "name", "type", "count", "missing", "min", "max", "mean", "first_time", "last_time",
};

typedef struct {
    Decimal128 value;
    char *spelling;
} Extreme;

/* Of one column. The extremes and the sum are only of numbers. */
typedef struct {
    int64_t count, first_time, last_time;
    Extreme min, max;
    Decimal128 sum;
} Statistics;

/* The statistics of one block, or of all so far. */
typedef struct {
    const Schema *schema;
    Statistics time; /* its count is that of the rows */
    Statistics columns[];
} Survey;

typedef struct {
    Source source;
    Source *input;
    bool done;
} Summary;

static Survey *survey_new(const Schema *schema)
{
    Survey *survey = g_malloc0(sizeof(Survey) + schema->count * sizeof(Statistics));
    survey->schema = schema;
    return survey;
}

static void survey_free(void *data)
{
    Survey *survey = data;
    for (size_t i = 0; i < survey->schema->count; i++) {
        g_free(survey->columns[i].min.spelling);
        g_free(survey->columns[i].max.spelling);
    }
    g_free(survey);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

static Extreme extreme_of(Cell cell)
{
    return (Extreme){decimal128_of_cell(cell), cell_dup(cell)};
}

static Statistics statistics_of(const Block *block, size_t column, ColumnType type)
{
    CellRange range = range_of(&block->columns[column], 0, block->rows);
    Statistics statistics = {.count = (int64_t)range.filled};
    if (!range.filled)
        return statistics;

    statistics.first_time = block->times[range_first_row(&range)];
    statistics.last_time = block->times[range_last_row(&range)];
    if (type != TYPE_TEXT) {
        statistics.min = extreme_of(range_min(&range));
        statistics.max = extreme_of(range_max(&range));
        statistics.sum = range_sum(&range);
    }
    return statistics;
}

static void *survey_block(const Block *block, const void *schema, G_GNUC_UNUSED GError **error)
{
    Survey *survey = survey_new(schema);
    survey->time = (Statistics){.count = (int64_t)block->rows,
                                .first_time = block->times[0],
                                .last_time = block->times[block->rows - 1]};
    for (size_t i = 0; i < survey->schema->count; i++)
        survey->columns[i] = statistics_of(block, i, survey->schema->columns[i].type);
    return survey;
}

static void extreme_merge(Extreme *extreme, Extreme *later, int sign)
{
    if (!later->spelling)
        return;
    if (extreme->spelling && decimal128_compare(later->value, extreme->value) * sign <= 0)
        return;
    g_free(extreme->spelling);
    *extreme = (Extreme){later->value, g_steal_pointer(&later->spelling)};
}

static void statistics_merge(Statistics *statistics, Statistics *later)
{
    if (!later->count)
        return;
    if (!statistics->count)
        statistics->first_time = later->first_time;
    statistics->last_time = later->last_time;
    statistics->sum = decimal128_add(statistics->sum, later->sum);
    statistics->count += later->count;
    extreme_merge(&statistics->min, &later->min, -1);
    extreme_merge(&statistics->max, &later->max, 1);
}

static bool survey_merge(void *next, void *data, G_GNUC_UNUSED GError **error)
{
    Survey *survey = next, *total = data;
    statistics_merge(&total->time, &survey->time);
    for (size_t i = 0; i < total->schema->count; i++)
        statistics_merge(&total->columns[i], &survey->columns[i]);
    return true;
}

static bool survey_all(Survey *total, Source *input, GError **error)
{
    g_autoptr(SourceMap) surveys = source_map(input, survey_block, total->schema, survey_free);
    return source_map_drain(surveys, survey_merge, total, error);
}

static Cell cell_of_string(const char *text)
{
    return cell_of_text(text, text ? strlen(text) : 0);
}

static void add_row(Block *block, const Survey *total, const char *name, const char *type,
                    const Statistics *statistics)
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
    const Schema *schema = summary->input->schema;
    if (summary->done)
        return true;
    summary->done = true;

    g_autoptr(Survey) total = survey_new(schema);
    if (!survey_all(total, summary->input, error))
        return false;
    *block = block_new(FIELDS, schema->count + 1);
    if (schema->time_name)
        add_row(*block, total, schema->time_name, "time", &total->time);
    for (size_t i = 0; i < schema->count; i++)
        add_row(*block, total, schema->columns[i].name, type_name(schema->columns[i].type),
                &total->columns[i]);
    return true;
}

static void summary_free(Source *source)
{
    source_free(((Summary *)source)->input);
    g_free(source);
}

Source *summary_open(Source *input)
{
    Schema *schema = schema_new(NULL, input->schema->time);
    for (size_t i = 0; i < FIELDS; i++)
        schema_add(schema, &(Column){.name = (char *)FIELD_NAMES[i], .type = TYPE_TEXT});

    Summary *summary = g_new0(Summary, 1);
    summary->source = (Source){.schema = schema, .next = summary_next, .free = summary_free};
    summary->input = input;
    return &summary->source;
}
