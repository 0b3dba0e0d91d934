/*
 * Each column that an export creates notes which stored column it holds. Segment checksums cover
 * columns by id, so only with that note do equal checksums mean equal rows in the table.
 */
#include "store/output/delta/columns.h"

#include <inttypes.h>

#include "store/base/problems.h"

static const char ORIGIN_KEY[] = "seriesfs.origin";

static const char *const TYPE_NAMES[] = {
    [FIELD_DATE] = "date",          [FIELD_WALL_TIME] = "timestamp_ntz",
    [FIELD_UTC_TIME] = "timestamp", [FIELD_INT32] = "integer",
    [FIELD_INT64] = "long",         [FIELD_DOUBLE] = "double",
    [FIELD_DECIMAL] = "decimal",    [FIELD_TEXT] = "string",
    [FIELD_BOOLEAN] = "boolean",
};

static const char *name_at(const Schema *schema, int index)
{
    return index == FIELD_OF_TIME ? schema->time_name : schema->columns[index].name;
}

static int first_index(const Schema *schema)
{
    return schema->time_name ? FIELD_OF_TIME : 0;
}

static const char *member_text(json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool columns_check_names(const Schema *schema, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = first_index(schema); i < (int)schema->count; i++)
        if (!g_hash_table_add(seen, g_utf8_strdown(name_at(schema, i), -1)))
            return fail(error, ERROR_REFUSED,
                        "column \"%s\" differs from another only in letter case, which a Delta "
                        "table does not allow",
                        name_at(schema, i));
    return true;
}

/* A table counts in microseconds. */
static FieldType timestamp_field(const TimestampFormat *time)
{
    if (time->printed == PRECISION_NANOS)
        return FIELD_TEXT;
    return time->zoned                         ? FIELD_UTC_TIME
           : time->precision == PRECISION_DATE ? FIELD_DATE
                                               : FIELD_WALL_TIME;
}

static char *origin_of(const Schema *schema, int index)
{
    const TimeFormat *time = &schema->time;
    const Column *column = index == FIELD_OF_TIME ? NULL : &schema->columns[index];
    if (column && column->type == TYPE_TIMESTAMP)
        return g_strdup_printf("column %" PRIu32 " of %s", column->id,
                               TYPE_NAMES[timestamp_field(&column->time)]);
    if (column)
        return g_strdup_printf("column %" PRIu32 " of type %d", column->id, column->type);
    const char *unit = time->nanos ? "ns" : "us";
    if (time->precision == PRECISION_DATE)
        return g_strdup_printf("date in %s, %s", unit,
                               time->zone ? zone_name(time->zone) : "plain");
    return g_strdup_printf("time in %s, %s", unit, time->zoned ? "UTC" : "plain");
}

json_t *columns_find_earlier(const DeltaTable *table, const Schema *schema, int index)
{
    size_t count = json_array_size(table->columns);
    for (size_t step = 0; step < count; step++) {
        /* Starts where it most likely is, as a table may have thousands. */
        json_t *column = json_array_get(table->columns, ((size_t)(index + 1) + step) % count);
        if (!g_str_equal(member_text(column, "name"), name_at(schema, index)))
            continue;
        g_autofree char *origin = origin_of(schema, index);
        const char *noted = member_text(json_object_get(column, "metadata"), ORIGIN_KEY);
        return g_strcmp0(noted, origin) == 0 ? column : NULL;
    }
    return NULL;
}

/* False for a type that is never written here, such as a struct. */
static bool parse_type(json_t *column, Field *field)
{
    const char *type = member_text(column, "type");
    for (size_t i = 0; type && i < G_N_ELEMENTS(TYPE_NAMES); i++)
        if (i != FIELD_DECIMAL && g_str_equal(type, TYPE_NAMES[i])) {
            field->type = (FieldType)i;
            return true;
        }
    return type && field_parse_decimal(field, type);
}

bool column_holds(json_t *column, const ValueProfile *profile)
{
    Field field = {0};
    if (!parse_type(column, &field))
        return false;
    switch (field.type) {
    case FIELD_INT64:
        return !profile->fraction && !profile->past_64_bits;
    case FIELD_DOUBLE:
        return !profile->inexact;
    case FIELD_DECIMAL:
        return profile_fits_decimal(profile, field.precision, field.scale);
    default:
        return !field_has_numbers(&field);
    }
}

static json_t *column_of_field(const Field *field, const Schema *schema)
{
    g_autofree char *origin = origin_of(schema, field->column);
    json_t *type = field->type == FIELD_DECIMAL
                       ? json_sprintf("decimal(%d,%d)", field->precision, field->scale)
                       : json_string(TYPE_NAMES[field->type]);
    return json_pack("{ss so sb s{ss}}", "name", field->name, "type", type, "nullable", true,
                     "metadata", ORIGIN_KEY, origin);
}

json_t *columns_choose(const DeltaTable *table, const Schema *schema, const ValueProfile *profiles)
{
    g_autoptr(GArray) fields = fields_of_schema(schema, profiles);
    json_t *columns = json_array();
    for (size_t i = 0; i < fields->len; i++) {
        Field *field = &g_array_index(fields, Field, i);
        if (field->column == FIELD_OF_TIME && schema->time.precision == PRECISION_DATE)
            field->type = FIELD_DATE;
        if (field->column != FIELD_OF_TIME && schema->columns[field->column].type == TYPE_TIMESTAMP)
            field->type = timestamp_field(&schema->columns[field->column].time);
        json_t *earlier = columns_find_earlier(table, schema, field->column);
        if (earlier &&
            (field->column == FIELD_OF_TIME || column_holds(earlier, &profiles[field->column])))
            json_array_append(columns, earlier);
        else
            json_array_append_new(columns, column_of_field(field, schema));
    }
    return columns;
}

static TimeFormat time_format_at(const Schema *schema, int index)
{
    return index == FIELD_OF_TIME ? schema->time
                                  : timestamp_time_format(&schema->columns[index].time);
}

static ColumnType type_at(const Schema *schema, int index)
{
    return index == FIELD_OF_TIME ? TYPE_TIMESTAMP : schema->columns[index].type;
}

/* Whether @field can take such cells at all. The writer checks each value. */
static bool field_suits(const Field *field, const Schema *schema)
{
    ColumnType type = type_at(schema, field->column);
    TimeFormat time = time_format_at(schema, field->column);
    if (field->column != FIELD_OF_TIME && (field->type == FIELD_TEXT || type == TYPE_UNDECIDED))
        return true;
    if (type != TYPE_TIMESTAMP)
        return type_is_numeric(type) ? field_has_numbers(field)
                                     : type == TYPE_BOOLEAN && field->type == FIELD_BOOLEAN;
    if (field->type == FIELD_DATE)
        return time.precision == PRECISION_DATE;
    return field->type == (time.zoned ? FIELD_UTC_TIME : FIELD_WALL_TIME);
}

static const char *describe_cells(const Schema *schema, int index)
{
    ColumnType type = type_at(schema, index);
    if (type != TYPE_TIMESTAMP)
        return type_is_numeric(type) ? "numbers" : type == TYPE_TEXT ? "text" : "booleans";
    return time_format_at(schema, index).zoned ? "times with a zone" : "times without a zone";
}

/* Sets the field's `column`. False if @schema has none of that name. */
static bool find_cells(Field *field, const Schema *schema)
{
    field->column = FIELD_OF_TIME;
    if (schema->time_name && names_match(schema->time_name, field->name))
        return true;
    field->column = schema_find(schema, field->name);
    return field->column >= 0;
}

GArray *columns_to_fields(json_t *columns, const Schema *schema, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(Field));
    g_autofree bool *placed = g_new0(bool, schema->count + 1); /* the time's is first */
    g_auto(Problems) problems = {0};

    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        Field field = {.name = member_text(column, "name"),
                       .required = json_is_false(json_object_get(column, "nullable"))};
        if (!find_cells(&field, schema)) {
            if (field.required)
                problems_add(&problems, 0, field.name,
                             "the table needs it, and the version lacks it");
            continue;
        }
        const char *type = member_text(column, "type");
        if (!parse_type(column, &field) || !field_suits(&field, schema))
            problems_add(&problems, 0, field.name, "%s cannot go into the table's type, %s",
                         describe_cells(schema, field.column), type ? type : "a nested one");
        field.required |= field.column == FIELD_OF_TIME;
        placed[field.column + 1] = true;
        g_array_append_val(fields, field);
    }
    for (int i = first_index(schema); i < (int)schema->count; i++)
        if (!placed[i + 1])
            problems_add(&problems, 0, name_at(schema, i), "the table has no such column");
    return problems_check(&problems, ERROR_REFUSED, "Delta table", error) ? g_steal_pointer(&fields)
                                                                          : NULL;
}

GPtrArray *columns_lacking(json_t *columns, const Schema *schema)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_t *column = json_array_get(columns, i);
        Field field = {.name = member_text(column, "name")};
        if (member_text(column, "type") && !find_cells(&field, schema))
            g_ptr_array_add(names, (char *)field.name);
    }
    return names;
}
