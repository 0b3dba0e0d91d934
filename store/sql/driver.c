/* What the drivers share: their lists of columns, their errors and the spelling of floats. */
#include "store/sql/driver.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "store/value/number.h"

static void server_column_clear(void *column)
{
    g_free(((ServerColumn *)column)->name);
}

GArray *server_columns_new(void)
{
    GArray *columns = g_array_new(false, true, sizeof(ServerColumn));
    g_array_set_clear_func(columns, server_column_clear);
    return columns;
}

void driver_set_error(GError **error, const char *state, const char *message)
{
    bool no_table = state && g_strv_contains((const char *[]){"42P01", "42S02", NULL}, state);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *joined = g_strjoinv(" ", lines);
    /* The classes of bad data and broken constraints, and MySQL's state for a value that is cut. */
    bool misfit = state && g_regex_match_simple("^(22|23|01000)", state, 0, 0);
    error_set(error,
              no_table ? ERROR_NOT_FOUND
              : misfit ? ERROR_REFUSED
                       : ERROR_SYSTEM,
              "%s", g_strchomp(joined));
}

/* Most measured values have a few decimals, and those are found without printf(). */
static char *print_short_decimal(char *out, double value, bool single)
{
    double limit = (double)POWERS_OF_TEN[single ? FLT_DIG : DBL_DIG];
    for (unsigned decimals = 0; decimals <= DIGITS_MAX; decimals++) {
        double scale = (double)POWERS_OF_TEN[decimals], scaled = value * scale;
        if (!(fabs(scaled) < limit))
            break;
        int64_t digits = (int64_t)(scaled + copysign(0.5, scaled));
        double again = (double)digits / scale;
        if ((single ? (float)again : again) == value)
            return decimal_print(out, digits, decimals);
    }
    return NULL;
}

Text driver_print_float(char *out, double value, bool single)
{
    const char *end = print_short_decimal(out, value, single);
    return end ? (Text){out, (size_t)(end - out)} : double_print(out, value, single);
}
