/* Values too close to be ranked apart are harmless: asking from the lesser only repeats rows. */
#include "store/sql/greatest.h"

#include <math.h>

#include "store/value/number.h"
#include "store/value/stamp.h"

bool greatest_init(Greatest *greatest, const GArray *columns, const char *name, GError **error)
{
    for (size_t i = 0; i < columns->len; i++) {
        const ServerColumn *column = server_column(columns, i);
        if (!g_str_equal(column->name, name))
            continue;
        *greatest = (Greatest){.column = i, .holds = column->holds};
        /* Servers compare a single-precision float as a double, which its digits do not equal. */
        return holds_time(column->holds) ||
               (holds_number(column->holds) && column->holds != HOLDS_SINGLE) ||
               fail(error, ERROR_REFUSED,
                    "--newer needs a column of times, integers, decimals or doubles, and \"%s\" "
                    "is none",
                    name);
    }
    return fail(error, ERROR_REFUSED, "--newer \"%s\" is not among the columns that are pulled",
                name);
}

void greatest_clear(Greatest *greatest)
{
    if (greatest->text)
        g_string_free(greatest->text, true);
}

static long double rank_of(ServerType holds, Text value)
{
    Stamp stamp;
    if (holds_time(holds))
        return stamp_parse_iso(value.bytes, value.length, &stamp)
                   ? (long double)stamp.nanos / NANOS_PER_SECOND +
                         (stamp.wall_seconds - stamp.offset_seconds)
                   : NAN;
    Cell cell = cell_parse(value.bytes, value.length);
    int64_t integer;
    return number_to_integer(cell, &integer) ? (long double)integer : number_to_double(cell);
}

void greatest_offer(Greatest *greatest, Text value)
{
    long double rank = value.length ? rank_of(greatest->holds, value) : NAN;
    if (!isfinite(rank) || (greatest->text && rank <= greatest->rank))
        return;
    greatest->rank = rank;
    greatest->text = greatest->text ?: g_string_new(NULL);
    g_string_append_len(g_string_truncate(greatest->text, 0), value.bytes, (gssize)value.length);
}

char *greatest_to_literal(const Greatest *greatest)
{
    Stamp stamp;
    if (!greatest->text)
        return NULL;
    if (!holds_time(greatest->holds) ||
        !stamp_parse_iso(greatest->text->str, greatest->text->len, &stamp))
        return g_strdup(greatest->text->str);

    const TimeFormat format = {.precision = greatest->holds == HOLDS_DATE ? PRECISION_DATE
                                                                          : PRECISION_SECONDS};
    int64_t seconds = stamp.wall_seconds - stamp.offset_seconds;
    g_autofree char *whole = time_dup(&format, seconds * time_ticks_per_second(&format));
    GString *literal = g_string_new("'");
    /* With a space for the T, SQL Server may take the month for the day. */
    g_string_append(literal, g_strdelimit(whole, " ", 'T'));
    if (stamp.nanos)
        g_string_append_printf(literal, ".%09d", stamp.nanos);
    while (stamp.nanos && literal->str[literal->len - 1] == '0')
        g_string_truncate(literal, literal->len - 1);
    return g_string_free(g_string_append_c(literal, '\''), false);
}
