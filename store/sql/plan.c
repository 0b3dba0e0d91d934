/* Chooses the types of a new table from all of its values, or pairs columns with an old one's. */
#include "store/sql/plan.h"

#include "store/sql/fit.h"
#include "store/table/profile.h"

enum {
    KEY_CHARACTERS = 255 /* short enough to be indexed */
};

static const RemoteColumn TEXT_COLUMN = {.holds = HOLDS_TEXT};

static const char *column_name(const Schema *schema, size_t index)
{
    size_t first = fit_first_cell(schema);
    return index < first ? schema->time_name : schema->columns[index - first].name;
}

static RemoteColumn plan_time(const SqlDialect *dialect, const TimeFormat *format, Interval times)
{
    if (format->precision == PRECISION_DATE)
        return (RemoteColumn){.holds = HOLDS_DATE};
    int64_t second = time_ticks_per_second(format);
    bool in_range = !dialect->moments_end_2038 || interval_is_empty(times) ||
                    (times.from >= second && times.to <= INT32_MAX * second);
    if (format->zoned && in_range)
        return (RemoteColumn){.holds = HOLDS_MOMENT, .decimals = dialect->time_decimals};
    if (fit_needs_no_zone(format))
        return (RemoteColumn){.holds = HOLDS_WALL_TIME, .decimals = dialect->time_decimals};
    return TEXT_COLUMN;
}

static RemoteColumn plan_number(const SqlDialect *dialect, const ValueProfile *profile)
{
    if (profile->filled && !profile->fraction && !profile->past_64_bits)
        return (RemoteColumn){.holds = HOLDS_INTEGER, .size = 8};
    int64_t digits = (int64_t)profile->digits + profile->decimals;
    bool fits = digits <= dialect->decimal_digits && profile->decimals <= dialect->decimal_places;
    if (fits && dialect->free_decimals)
        return (RemoteColumn){.holds = HOLDS_DECIMAL, .decimals = DECIMALS_ANY};
    if (profile->infinite)
        return TEXT_COLUMN;
    if (!fits || !profile->filled)
        return (RemoteColumn){.holds = HOLDS_DOUBLE, .decimals = DECIMALS_ANY};
    /* Wider than today's values, to leave room for what is appended later. */
    int size = digits <= PROFILE_DECIMAL_DIGITS ? PROFILE_DECIMAL_DIGITS : dialect->decimal_digits;
    return (RemoteColumn){.holds = HOLDS_DECIMAL, .size = size, .decimals = profile->decimals};
}

static RemoteColumn plan_column(const SqlDialect *dialect, const SqlRows *rows,
                                const ValueProfile *profiles, size_t index)
{
    const Schema *schema = rows->schema;
    if (index < fit_first_cell(schema))
        return plan_time(dialect, &schema->time, rows->times);
    size_t own = index - fit_first_cell(schema);
    if (schema->columns[own].type != TYPE_TEXT)
        return plan_number(dialect, &profiles[own]);
    if (dialect->short_text && schema_is_key(schema, own) &&
        profiles[own].text_bytes <= KEY_CHARACTERS)
        return (RemoteColumn){.holds = HOLDS_TEXT, .size = KEY_CHARACTERS};
    return TEXT_COLUMN;
}

/* Whether only trying each value can show that the column holds them. */
static bool is_doubtful(const RemoteColumn *column, const Schema *schema)
{
    return column->holds == HOLDS_DOUBLE ||
           (holds_time(column->holds) && schema->time.precision == PRECISION_NANOS);
}

static void try_block(GArray *columns, const Schema *schema, const Block *block)
{
    char buffer[FIT_BYTES];
    Text value;
    for (size_t i = 0; i < columns->len; i++) {
        RemoteColumn *column = remote_column(columns, i);
        for (size_t row = 0; row < block->rows && is_doubtful(column, schema); row++)
            if (fit_value(column, schema, block, row, i, buffer, &value))
                *column = (RemoteColumn){.name = column->name, .holds = HOLDS_TEXT};
    }
}

static bool settle_doubts(GArray *columns, const SqlRows *rows, GError **error)
{
    bool doubts = false;
    for (size_t i = 0; i < columns->len; i++)
        doubts = doubts || is_doubtful(remote_column(columns, i), rows->schema);
    if (!doubts)
        return true;

    g_autoptr(Source) source = rows->open(rows->data, error);
    for (Block *block; source && source_next(source, &block, error); block_unref(block)) {
        if (!block)
            return true;
        try_block(columns, rows->schema, block);
    }
    return false;
}

static void note_text_columns(GString *notes, const GArray *columns, const Schema *schema)
{
    size_t first = fit_first_cell(schema);
    for (size_t i = 0; i < columns->len; i++) {
        const RemoteColumn *column = remote_column(columns, i);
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

    g_autoptr(GArray) columns = remote_columns_new();
    for (size_t i = 0; i < fit_first_cell(schema) + schema->count; i++) {
        if (!dialect_check_name(dialect, column_name(schema, i), error))
            return NULL;
        RemoteColumn column = plan_column(dialect, rows, profiles, i);
        column.name = g_strdup(column_name(schema, i));
        g_array_append_val(columns, column);
    }
    if (!settle_doubts(columns, rows, error))
        return NULL;
    note_text_columns(notes, columns, schema);
    return g_steal_pointer(&columns);
}

GArray *plan_existing_columns(const GArray *existing, const Schema *schema, GError **error)
{
    g_autoptr(Schema) names = schema_new(NULL, (TimeFormat){0});
    for (size_t i = 0; i < existing->len; i++)
        schema_add(names, &(Column){.name = remote_column(existing, i)->name});

    g_autoptr(GArray) columns = remote_columns_new();
    for (size_t i = 0; i < fit_first_cell(schema) + schema->count; i++) {
        int found = schema_require(names, column_name(schema, i), error);
        if (found < 0)
            return NULL;
        RemoteColumn column = *remote_column(existing, (size_t)found);
        column.name = g_strdup(column.name);
        g_array_append_val(columns, column);
    }
    return g_steal_pointer(&columns);
}

bool plan_is_same(const GArray *planned, const GArray *existing)
{
    if (planned->len != existing->len)
        return false;
    for (size_t i = 0; i < planned->len; i++) {
        const RemoteColumn *a = remote_column(planned, i), *b = remote_column(existing, i);
        if (!g_str_equal(a->name, b->name) || a->holds != b->holds || a->size != b->size ||
            a->decimals != b->decimals || a->ascii_only != b->ascii_only)
            return false;
    }
    return true;
}
