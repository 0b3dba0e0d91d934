/*
 * Prints a data file's statistics. deltalake 1.5 wrongly skips a file that has bounds for only some
 * of its filled columns, so a file with a decimal or an infinity gets no bounds at all.
 */
#include "store/output/delta/stats.h"

#include <string.h>

static const int64_t YEAR_10000_MICROS = INT64_C(253402300800) * G_USEC_PER_SEC;

/* Trino rounds zoned times to milliseconds, and skips a file whose bounds are then too narrow. */
static int64_t widen_to_millis(int64_t micros, bool upper)
{
    int64_t past =
        (micros % G_TIME_SPAN_MILLISECOND + G_TIME_SPAN_MILLISECOND) % G_TIME_SPAN_MILLISECOND;
    int64_t wider = micros - past + (upper && past ? G_TIME_SPAN_MILLISECOND : 0);
    return wider < YEAR_10000_MICROS ? wider : micros;
}

/*
 * Plain times keep their microseconds, and have no Z. Trino 434 wants one, and without it makes no
 * use of them; but with it, Spark and Delta's Java kernel cannot read them.
 */
static json_t *time_to_json(FieldType type, int64_t word, bool upper)
{
    if (type == FIELD_UTC_TIME)
        word = widen_to_millis(word, upper);
    TimeFormat format = {.precision = PRECISION_DATE, .zoned = type == FIELD_UTC_TIME};
    if (type == FIELD_DATE)
        word *= SECONDS_PER_DAY * time_ticks_per_second(&format);
    else
        format.precision = word % G_TIME_SPAN_MILLISECOND ? PRECISION_MICROS : PRECISION_MILLIS;
    g_autofree char *text = time_dup(&format, word);
    return json_string(g_strdelimit(text, " ", 'T'));
}

/* NULL if there is none that JSON can hold. */
static json_t *bound_to_json(const Field *field, const Bounds *bounds, bool upper)
{
    if (!bounds->known)
        return NULL;
    if (field->type == FIELD_TEXT) {
        bool exact = false;
        g_autoptr(GString) text = bounds_text(bounds, upper, &exact);
        return text ? json_stringn(text->str, text->len) : NULL;
    }
    int64_t word = bounds_word(bounds, field->type, upper);
    if (field_has_times(field))
        return time_to_json(field->type, word, upper);
    if (field->type == FIELD_BOOLEAN)
        return json_boolean(word);
    if (field->type != FIELD_DOUBLE)
        return json_integer(word);
    double value;
    memcpy(&value, &word, sizeof value);
    return json_real(value);
}

/* NULL unless every column with a value has one. */
static json_t *bounds_to_json(const GArray *fields, const Bounds *bounds, int64_t rows, bool upper)
{
    g_autoptr(json_t) all = json_object();
    for (size_t i = 0; i < fields->len; i++) {
        const Field *field = &g_array_index(fields, Field, i);
        if (bounds[i].nulls < rows &&
            json_object_set_new(all, field->name, bound_to_json(field, &bounds[i], upper)) < 0)
            return NULL;
    }
    return g_steal_pointer(&all);
}

char *delta_stats_print(const GArray *fields, const Bounds *bounds, int64_t rows)
{
    json_t *nulls = json_object();
    for (size_t i = 0; i < fields->len; i++)
        json_object_set_new(nulls, g_array_index(fields, Field, i).name,
                            json_integer(bounds[i].nulls));
    g_autoptr(json_t) stats =
        json_pack("{sI so}", "numRecords", (json_int_t)rows, "nullCount", nulls);

    g_autoptr(json_t) least = bounds_to_json(fields, bounds, rows, false);
    g_autoptr(json_t) greatest = bounds_to_json(fields, bounds, rows, true);
    if (least && greatest) {
        json_object_set(stats, "minValues", least);
        json_object_set(stats, "maxValues", greatest);
    }
    return json_dumps(stats, JSON_COMPACT);
}

void delta_stats_add_empty(json_t *add, const GPtrArray *names)
{
    const char *before = json_string_value(json_object_get(add, "stats"));
    g_autoptr(json_t) stats =
        before && names->len ? json_loads(before, JSON_ALLOW_NUL, NULL) : NULL;
    if (!stats)
        return;
    for (size_t i = 0; i < names->len; i++)
        json_object_set(json_object_get(stats, "nullCount"), names->pdata[i],
                        json_object_get(stats, "numRecords"));
    g_autofree char *after = json_dumps(stats, JSON_COMPACT);
    json_object_set_new(add, "stats", json_string(after));
}
