/* A schema in its stored form. */
#include "store/table/schema.h"

#include "store/base/text.h"
#include "store/value/offsets.h"

static const char *const TYPE_NAMES[] = {"undecided", "number",    "text", "integer",
                                         "boolean",   "timestamp", NULL};
static const char *const PRECISION_NAMES[] = {"date", "s", "ms", "us", "ns", NULL};

/* What only some columns have. It is empty for the others. */
static json_t *details_to_json(const Column *column)
{
    json_t *details =
        json_pack("{s:s* s:s*}", "origin", column->origin, "identity", column->identity);
    const TimestampFormat *time = &column->time;
    if (column->type == TYPE_TIMESTAMP)
        json_object_update_new(
            details, json_pack("{s:s s:s s:b s:s*}", "printed", PRECISION_NAMES[time->printed],
                               "precision", PRECISION_NAMES[time->precision], "zoned", time->zoned,
                               "zone", time->zone ? zone_name(time->zone) : NULL));
    return details;
}

static bool details_from_json(Column *column, json_t *details)
{
    const char *origin = NULL, *identity = NULL, *zone = NULL;
    const char *printed = "date", *precision = "date";
    int zoned = 0;
    if (json_unpack(details, "{s?s s?s s?s s?s s?b s?s}", "origin", &origin, "identity", &identity,
                    "printed", &printed, "precision", &precision, "zoned", &zoned, "zone",
                    &zone) != 0 ||
        text_index(PRECISION_NAMES, printed) < 0 || text_index(PRECISION_NAMES, precision) < 0)
        return false;
    column->origin = g_intern_string(origin);
    column->identity = g_intern_string(identity);
    column->time = (TimestampFormat){text_index(PRECISION_NAMES, printed),
                                     text_index(PRECISION_NAMES, precision), zoned,
                                     zone ? zone_find_stored(zone) : NULL};
    return true;
}

char *schema_to_json(const Schema *schema)
{
    json_t *columns = json_array(), *keys = json_array();
    g_autoptr(json_t) units = json_object();
    g_autoptr(json_t) details = json_object();
    for (size_t i = 0; i < schema->count; i++) {
        const Column *column = &schema->columns[i];
        json_array_append_new(columns,
                              json_pack("[I s s b b]", (json_int_t)column->id, column->name,
                                        TYPE_NAMES[column->type], column->late, column->padded));
        if (column->unit)
            json_object_set_new(units, column->name, json_string(column->unit));
        g_autoptr(json_t) own = details_to_json(column);
        if (json_object_size(own))
            json_object_set(details, column->name, own);
    }
    for (size_t key = 0; key < schema->key_count; key++)
        json_array_append_new(keys, json_integer((json_int_t)schema->keys[key]));

    const TimeFormat *time = &schema->time;
    g_autoptr(json_t) object =
        json_pack("{s:s? s:s s:b s:b s:s? s:o s:o s:I}", "time", schema->time_name, "precision",
                  PRECISION_NAMES[time->precision], "nanos", time->nanos, "zoned", time->zoned,
                  "zone", time->zone ? zone_name(time->zone) : NULL, "columns", columns, "keys",
                  keys, "last_id", (json_int_t)schema->last_id);
    if (time->offsets)
        json_object_set_new(object, "offsets", json_string(zone_name(time->offsets)));
    if (json_object_size(units))
        json_object_set(object, "units", units);
    if (json_object_size(details))
        json_object_set(object, "details", details);
    return json_dumps(object, JSON_COMPACT);
}

static bool columns_from_json(Schema *schema, const json_t *object)
{
    const json_t *columns = json_object_get(object, "columns"),
                 *keys = json_object_get(object, "keys"), *units = json_object_get(object, "units");
    for (size_t i = 0; i < json_array_size(columns); i++) {
        json_int_t id;
        char *name, *type;
        int late, padded;
        if (json_unpack(json_array_get(columns, i), "[I s s b b]", &id, &name, &type, &late,
                        &padded) != 0 ||
            text_index(TYPE_NAMES, type) < 0)
            return false;
        Column column = {.name = name,
                         .type = text_index(TYPE_NAMES, type),
                         .id = (uint32_t)id,
                         .late = late,
                         .padded = padded,
                         .unit = g_intern_string(json_string_value(json_object_get(units, name)))};
        json_t *details = json_object_get(json_object_get(object, "details"), name);
        if (details && !details_from_json(&column, details))
            return false;
        schema_add(schema, &column);
    }
    for (size_t i = 0; i < json_array_size(keys); i++) {
        size_t key = json_integer_value(json_array_get(keys, i));
        if (i >= LIMIT_KEY_COLUMNS || key >= schema->count)
            return false;
        schema->keys[schema->key_count++] = key;
    }
    return true;
}

Schema *schema_from_json(const char *text, GError **error)
{
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    const char *precision = "";
    int nanos = 0, zoned = 0;
    json_unpack(object, "{s:s s:b s:b}", "precision", &precision, "nanos", &nanos, "zoned", &zoned);
    const char *zone = json_string_value(json_object_get(object, "zone"));
    const char *offsets = json_string_value(json_object_get(object, "offsets"));
    int precision_index = text_index(PRECISION_NAMES, precision);

    TimeFormat time = {MAX(precision_index, 0), nanos, zoned, zone ? zone_find_stored(zone) : NULL,
                       offsets ? offsets_find(offsets) : NULL};
    g_autoptr(Schema) schema = schema_new(json_string_value(json_object_get(object, "time")), time);
    if (precision_index < 0 || !columns_from_json(schema, object)) {
        error_set(error, ERROR_DAMAGED, "a stored schema is damaged");
        return NULL;
    }
    schema->last_id = (uint32_t)json_integer_value(json_object_get(object, "last_id"));
    return g_steal_pointer(&schema);
}
