/* Gives a new table the dataset's types, unless a value needs another; or pairs with an old one. */
#include "store/sql/plan.h"

#include <float.h>

#include "store/sql/fit.h"
#include "store/table/profile.h"

enum {
    KEY_CHARACTERS = 255 /* short enough to be indexed */
};

static const ServerColumn TEXT_COLUMN = {.holds = HOLDS_TEXT};

static const char *column_name(const Schema *schema, size_t index)
{
    size_t first = fit_first_cell(schema);
    return index < first ? schema->time_name : schema->columns[index - first].name;
}

static ServerColumn plan_time(const SqlDialect *dialect, const TimeFormat *format, Interval times)
{
    if (format->precision == PRECISION_DATE)
        return (ServerColumn){.holds = HOLDS_DATE};
    int64_t second = time_ticks_per_second(format);
    bool in_range = !dialect->moments_end_2038 || interval_is_empty(times) ||
                    (times.from >= second && times.to <= INT32_MAX * second);
    if (format->zoned && in_range)
        return (ServerColumn){.holds = HOLDS_MOMENT, .decimals = dialect->time_decimals};
    if (fit_needs_no_zone(format))
        return (ServerColumn){.holds = HOLDS_WALL_TIME, .decimals = dialect->time_decimals};
    return TEXT_COLUMN;
}

/* For numbers that their own type would change. */
static ServerColumn plan_decimal(const SqlDialect *dialect, const ValueProfile *profile)
{
    int64_t digits = (int64_t)profile->digits + profile->decimals;
    if (digits > dialect->decimal_digits || profile->decimals > dialect->decimal_places)
        return TEXT_COLUMN;
    if (dialect->free_decimals)
        return (ServerColumn){.holds = HOLDS_DECIMAL, .decimals = DECIMALS_ANY};
    if (profile->infinite)
        return TEXT_COLUMN;
    /* Wider than today's values, to leave room for what is appended later. */
    int size = digits <= PROFILE_DECIMAL_DIGITS ? PROFILE_DECIMAL_DIGITS : dialect->decimal_digits;
    return (ServerColumn){.holds = HOLDS_DECIMAL, .size = size, .decimals = profile->decimals};
}

static ServerColumn plan_number(const SqlDialect *dialect, ColumnType type,
                                const ValueProfile *profile)
{
    if (type == TYPE_INTEGER && !profile->past_64_bits)
        return (ServerColumn){.holds = HOLDS_INTEGER, .size = 8};
    /* The one server whose decimals need no size is the one that has infinities. */
    if (type == TYPE_INTEGER || (profile->infinite && !dialect->free_decimals))
        return plan_decimal(dialect, profile);
    return (ServerColumn){.holds = HOLDS_DOUBLE, .decimals = DECIMALS_ANY};
}

static ServerColumn plan_column(const SqlDialect *dialect, const Schema *schema, size_t index,
                                const ValueProfile *profile)
{
    const Column *column = &schema->columns[index];
    if (type_is_numeric(column->type))
        return plan_number(dialect, column->type, profile);
    if (column->type == TYPE_BOOLEAN)
        return (ServerColumn){.holds = HOLDS_BOOLEAN};
    if (column->type == TYPE_TIMESTAMP) {
        const TimeFormat format = {.precision = column->time.precision,
                                   .zoned = column->time.zoned};
        return plan_time(dialect, &format, INTERVAL_ALL);
    }
    if (dialect->short_text && schema_is_key(schema, index) &&
        profile->text_bytes <= KEY_CHARACTERS)
        return (ServerColumn){.holds = HOLDS_TEXT, .size = KEY_CHARACTERS};
    return TEXT_COLUMN;
}

typedef struct {
    const SqlDialect *dialect;
    const Schema *schema;
    const ValueProfile *profiles;
    GArray *columns;
} Planner;

/* Whether only trying each value can show that the column holds them. */
static bool is_doubtful(const Planner *planner, size_t index)
{
    ServerType holds = server_column(planner->columns, index)->holds;
    size_t first = fit_first_cell(planner->schema);
    if (index < first)
        return holds_time(holds) && planner->schema->time.precision == PRECISION_NANOS;
    if (holds_time(holds))
        return planner->schema->columns[index - first].time.precision == PRECISION_NANOS;
    const ValueProfile *profile = &planner->profiles[index - first];
    return holds == HOLDS_DOUBLE && (int64_t)profile->digits + profile->decimals > DBL_DIG;
}

static void try_block(const Planner *planner, const Block *block)
{
    char buffer[FIT_BYTES];
    Text value;
    for (size_t i = 0; i < planner->columns->len; i++) {
        ServerColumn *column = server_column(planner->columns, i);
        for (size_t row = 0; row < block->rows && is_doubtful(planner, i); row++) {
            if (!fit_value(column, planner->schema, block, row, i, buffer, &value))
                continue;
            char *name = column->name;
            *column = holds_time(column->holds)
                          ? TEXT_COLUMN
                          : plan_decimal(planner->dialect,
                                         &planner->profiles[i - fit_first_cell(planner->schema)]);
            column->name = name;
        }
    }
}

static bool settle_doubts(const Planner *planner, const SqlRows *rows, GError **error)
{
    bool doubts = false;
    for (size_t i = 0; i < planner->columns->len; i++)
        doubts = doubts || is_doubtful(planner, i);
    if (!doubts)
        return true;

    g_autoptr(Source) source = rows->open(rows->data, error);
    for (Block *block; source && source_next(source, &block, error); block_unref(block)) {
        if (!block)
            return true;
        try_block(planner, block);
    }
    return false;
}

static void note_text_columns(GString *notes, const GArray *columns, const Schema *schema)
{
    size_t first = fit_first_cell(schema);
    for (size_t i = 0; i < columns->len; i++) {
        const ServerColumn *column = server_column(columns, i);
        if (column->holds == HOLDS_TEXT &&
            (i < first || schema->columns[i - first].type != TYPE_TEXT))
            g_string_append_printf(notes, "%s\"%s\" is text, as no other type there holds it",
                                   notes->len ? "; " : "", column->name);
    }
}

GArray *plan_new_columns(const SqlDialect *dialect, const SqlRows *rows, GString *notes,
                         GError **error)
{
    const Schema *schema = rows->schema;
    g_autoptr(Source) source = rows->open(rows->data, error);
    g_autofree ValueProfile *profiles = source ? profile_scan(source, error) : NULL;
    if (!profiles)
        return NULL;

    g_autoptr(GArray) columns = server_columns_new();
    for (size_t i = 0, first = fit_first_cell(schema); i < first + schema->count; i++) {
        if (!dialect_check_name(dialect, column_name(schema, i), error))
            return NULL;
        ServerColumn column = i < first
                                  ? plan_time(dialect, &schema->time, rows->times)
                                  : plan_column(dialect, schema, i - first, &profiles[i - first]);
        column.name = g_strdup(column_name(schema, i));
        g_array_append_val(columns, column);
    }
    const Planner planner = {dialect, schema, profiles, columns};
    if (!settle_doubts(&planner, rows, error))
        return NULL;
    note_text_columns(notes, columns, schema);
    return g_steal_pointer(&columns);
}

GArray *plan_existing_columns(const GArray *existing, const Schema *schema, GError **error)
{
    g_autoptr(Schema) names = schema_new(NULL, (TimeFormat){0});
    for (size_t i = 0; i < existing->len; i++)
        schema_add(names, &(Column){.name = server_column(existing, i)->name});

    g_autoptr(GArray) columns = server_columns_new();
    g_autofree bool *taken = g_new0(bool, existing->len + 1);
    for (size_t i = 0; i < fit_first_cell(schema) + schema->count; i++) {
        int found = schema_require(names, column_name(schema, i), error);
        if (found < 0)
            return NULL;
        ServerColumn column = *server_column(existing, (size_t)found);
        if (taken[found]) {
            error_set(error, ERROR_REFUSED, "two columns would go into \"%s\"", column.name);
            return NULL;
        }
        taken[found] = true;
        column.name = g_strdup(column.name);
        g_array_append_val(columns, column);
    }
    return g_steal_pointer(&columns);
}
