#include "store/input/arrow/encoding.h"

#include "store/arrow/build.h"
#include "store/base/problems.h"
#include "store/input/binary/pandas.h"

enum {
    DECIMAL_SCALE_MAX = 76
};

static const struct {
    const char *format;
    ArrowEncoding encoding;
} PLAIN[] = {
    {"n", {.type = {VALUE_NULL}}},
    {"b", {.type = {VALUE_BOOLEAN}}},
    {"c", {.type = {VALUE_SIGNED, 1}}},
    {"s", {.type = {VALUE_SIGNED, 2}}},
    {"i", {.type = {VALUE_SIGNED, 4}}},
    {"l", {.type = {VALUE_SIGNED, 8}}},
    {"C", {.type = {VALUE_UNSIGNED, 1}}},
    {"S", {.type = {VALUE_UNSIGNED, 2}}},
    {"I", {.type = {VALUE_UNSIGNED, 4}}},
    {"L", {.type = {VALUE_UNSIGNED, 8}}},
    {"e", {.type = {VALUE_FLOAT, 2}}},
    {"f", {.type = {VALUE_FLOAT, 4}}},
    {"g", {.type = {VALUE_FLOAT, 8}}},
    {"u", {.type = {VALUE_TEXT}, .offset_width = 4}},
    {"U", {.type = {VALUE_TEXT}, .offset_width = 8}},
    {"vu", {.type = {VALUE_TEXT}, .has_views = true}},
    {"z", {.type = {VALUE_BINARY}, .offset_width = 4}},
    {"Z", {.type = {VALUE_BINARY}, .offset_width = 8}},
    {"vz", {.type = {VALUE_BINARY}, .has_views = true}},
    {"tdD", {.type = {VALUE_DATE, 4}}},
    {"tdm", {.type = {VALUE_DATE, 8}}},
};

static const struct {
    const char *prefix, *noun;
} REFUSED[] = {
    {"+s", "structs"}, {"+m", "maps"},
    {"+u", "unions"},  {"+r", "run-end encoded values"},
    {"+", "lists"},    {"ti", "calendar intervals"},
};

/* tsu:UTC, ttm or tDn. */
static bool time_read(const char *format, ValueType *type)
{
    static const char UNITS[] = "smun";
    const char *unit = format[0] == 't' && format[1] && format[2] ? strchr(UNITS, format[2]) : NULL;
    if (!unit)
        return false;
    int scale = 3 * (int)(unit - UNITS);
    if (format[1] == 's' && format[3] == ':') {
        const char *zone = format + 4;
        *type = (ValueType){VALUE_TIMESTAMP, 8, scale, .zoned = *zone,
                            .zone = *zone ? zone_find(zone) : NULL};
        return true;
    }
    *type = format[1] == 't' ? (ValueType){VALUE_CLOCK, scale < 6 ? 4 : 8, .scale = scale}
                             : (ValueType){VALUE_DURATION, 8, .scale = scale};
    return (format[1] == 't' || format[1] == 'D') && !format[3];
}

static bool number_read(const char *text, int least, int most, int *number)
{
    int64_t value = 0;
    bool is_read = g_ascii_string_to_signed(text, 10, least, most, &value, NULL);
    *number = (int)value;
    return is_read;
}

/* w:16, or d:12,2 and perhaps its bits. */
static bool sized_read(const char *format, ValueType *type)
{
    int size = 128;
    if (g_str_has_prefix(format, "w:") && number_read(format + 2, 1, LIMIT_CELL_BYTES, &size)) {
        *type = (ValueType){VALUE_BINARY, .width = size};
        return true;
    }
    if (!g_str_has_prefix(format, "d:"))
        return false;
    g_auto(GStrv) parts = g_strsplit(format + 2, ",", 3);
    *type = (ValueType){.kind = VALUE_DECIMAL};
    if (g_strv_length(parts) < 2 ||
        !number_read(parts[0], 1, DECIMAL_SCALE_MAX, &type->precision) ||
        !number_read(parts[1], -DECIMAL_SCALE_MAX, DECIMAL_SCALE_MAX, &type->scale) ||
        (parts[2] && !number_read(parts[2], 32, 256, &size)))
        return false;
    type->width = size / 8;
    return !(size & (size - 1));
}

static bool format_read(const char *format, ArrowEncoding *encoding)
{
    *encoding = (ArrowEncoding){0};
    for (size_t i = 0; i < G_N_ELEMENTS(PLAIN); i++) {
        if (g_str_equal(format, PLAIN[i].format)) {
            *encoding = PLAIN[i].encoding;
            return true;
        }
    }
    return time_read(format, &encoding->type) || sized_read(format, &encoding->type);
}

static bool refuse(const ArrowSchema *column, const char *format, GError **error)
{
    g_autofree char *name = text_excerpt(column->name ?: "", strlen(column->name ?: ""));
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++) {
        if (g_str_has_prefix(format, REFUSED[i].prefix))
            return fail(error, ERROR_REFUSED,
                        "column \"%s\" holds %s, and a cell holds one plain value: convert it, or "
                        "leave it out",
                        name, REFUSED[i].noun);
    }
    g_autofree char *shown = text_excerpt(format, strlen(format));
    return fail(error, ERROR_REFUSED, "column \"%s\" has the unknown Arrow type %s", name, shown);
}

static bool is_extension(const ArrowSchema *column, const char *name)
{
    size_t bytes;
    const char *given = arrow_schema_metadata(column, "ARROW:extension:name", &bytes);
    return given && bytes == strlen(name) && memcmp(given, name, bytes) == 0;
}

bool arrow_encoding_read(const ArrowSchema *column, ArrowEncoding *encoding, GError **error)
{
    if (is_extension(column, "pandas.period"))
        return pandas_refuse_periods(column->name ?: "", error);
    const ArrowSchema *values = column->dictionary ?: column;
    if (values->dictionary || !format_read(values->format, encoding))
        return refuse(column, values->format, error);
    if (column->dictionary) {
        ArrowEncoding index;
        if (!format_read(column->format, &index) ||
            (index.type.kind != VALUE_SIGNED && index.type.kind != VALUE_UNSIGNED))
            return refuse(column, column->format, error);
        encoding->index = index.type;
    }
    ValueType *type = &encoding->type;
    if (type->kind == VALUE_BINARY && type->width == 16 && is_extension(column, "arrow.uuid"))
        type->kind = VALUE_UUID;
    if (type->kind == VALUE_SIGNED && type->width == 1 && is_extension(column, "arrow.bool8"))
        type->kind = VALUE_BOOLEAN;
    return true;
}
