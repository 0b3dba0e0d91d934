#include "store/value/stamp.h"

#include <glib.h>

typedef struct {
    const char *at, *end;
} Scan;

static bool scan_char(Scan *scan, char wanted)
{
    bool found = scan->at < scan->end && *scan->at == wanted;
    scan->at += found;
    return found;
}

static bool scan_digits(Scan *scan, int count, int *value)
{
    if (scan->end - scan->at < count)
        return false;
    *value = 0;
    for (int i = 0; i < count; i++) {
        if (!g_ascii_isdigit(scan->at[i]))
            return false;
        *value = *value * 10 + (scan->at[i] - '0');
    }
    scan->at += count;
    return true;
}

static bool scan_date(Scan *scan, Stamp *stamp)
{
    Date date = {.month = 1, .day = 1};
    int *later[] = {&date.month, &date.day};
    if (!scan_digits(scan, 4, &date.year))
        return false;
    for (; stamp->last_component < STAMP_DAY && scan_char(scan, '-'); stamp->last_component++)
        if (!scan_digits(scan, 2, later[stamp->last_component]))
            return false;
    if (!date_is_valid(date))
        return false;
    stamp->wall_seconds = date_to_days(date) * SECONDS_PER_DAY;
    return true;
}

static bool scan_fraction(Scan *scan, Stamp *stamp)
{
    const char *first = scan->at;
    for (int unit = 100000000, digit; scan_digits(scan, 1, &digit); unit /= 10) {
        if (digit && !unit)
            return false;
        stamp->nanos += digit * unit;
    }
    return scan->at > first;
}

static bool scan_clock(Scan *scan, Stamp *stamp)
{
    int components[3] = {0};
    do {
        if (!scan_digits(scan, 2, &components[stamp->last_component++ - STAMP_DAY]))
            return false;
    } while (stamp->last_component < STAMP_SECOND && scan_char(scan, ':'));
    if (stamp->last_component == STAMP_SECOND && scan_char(scan, '.') &&
        !scan_fraction(scan, stamp))
        return false;

    int seconds = components[0] * 3600 + components[1] * 60 + components[2];
    stamp->wall_seconds += seconds;
    return components[1] < 60 && components[2] < 60 &&
           seconds + (stamp->nanos > 0) <= SECONDS_PER_DAY;
}

static bool scan_offset(Scan *scan, Stamp *stamp)
{
    stamp->has_offset = true;
    if (scan_char(scan, 'Z'))
        return true;
    bool behind = scan_char(scan, '-');
    int hours, minutes = 0;
    if ((!behind && !scan_char(scan, '+')) || !scan_digits(scan, 2, &hours))
        return false;
    if ((scan_char(scan, ':') || scan->at < scan->end) && !scan_digits(scan, 2, &minutes))
        return false;
    stamp->offset_seconds = (behind ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

bool stamp_parse_iso(const char *text, size_t length, Stamp *stamp)
{
    Scan scan = {text, text + length};
    *stamp = (Stamp){.last_component = STAMP_YEAR};
    if (!scan_date(&scan, stamp))
        return false;
    if (stamp->last_component == STAMP_DAY && (scan_char(&scan, 'T') || scan_char(&scan, ' '))) {
        if (!scan_clock(&scan, stamp) || (scan.at < scan.end && !scan_offset(&scan, stamp)))
            return false;
    }
    return scan.at == scan.end;
}
