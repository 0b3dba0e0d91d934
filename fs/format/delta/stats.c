/* Spells a data file's statistics. A bound that JSON cannot hold is left out, which skips nothing.
 */
#include "fs/format/delta/stats.h"

#include <string.h>

enum {
    STATS_COLUMNS = 32
}; /* as many as engines look at by default */

/* Times keep their microseconds: a greatest time cut to milliseconds would be no bound. */
static json_t *time_to_json(FieldType type, int64_t word)
{
    TimeFormat format = {.precision = PRECISION_DATE, .zoned = type == FIELD_UTC_TIME};
    if (type == FIELD_DATE)
        word *= SECONDS_PER_DAY * time_ticks_per_second(&format);
    else
        format.precision = word % G_TIME_SPAN_MILLISECOND ? PRECISION_MICROS : PRECISION_MILLIS;
    g_autofree char *text = time_dup(&format, word);
    return json_string(g_strdelimit(text, " ", 'T'));
}

static json_t *bound_to_json(const Field *field, const Bounds *bounds, bool upper)
{
    if (field->type == FIELD_TEXT) {
        bool exact = false;
        g_autoptr(GString) text = bounds_text(bounds, upper, &exact);
        return text ? json_stringn(text->str, text->len) : NULL;
    }
    int64_t word = bounds_word(bounds, field->type, upper);
    if (field_has_times(field))
        return time_to_json(field->type, word);
    if (field->type != FIELD_DOUBLE)
        return json_integer(word);
    double value;
    memcpy(&value, &word, sizeof value);
    return json_real(value); /* NULL if it is infinite */
}

char *delta_stats_print(const GArray *fields, const Bounds *bounds, int64_t rows)
{
    json_t *least = json_object(), *greatest = json_object(), *nulls = json_object();
    for (size_t i = 0; i < MIN(fields->len, (size_t)STATS_COLUMNS); i++) {
        const Field *field = &g_array_index(fields, Field, i);
        json_object_set_new(nulls, field->name, json_integer(bounds[i].nulls));
        if (!bounds[i].known)
            continue;
        json_object_set_new(least, field->name, bound_to_json(field, &bounds[i], false));
        json_object_set_new(greatest, field->name, bound_to_json(field, &bounds[i], true));
    }
    g_autoptr(json_t) stats =
        json_pack("{sI so so so}", "numRecords", (json_int_t)rows, "minValues", least, "maxValues",
                  greatest, "nullCount", nulls);
    return json_dumps(stats, JSON_COMPACT);
}
