#include "store/input/layout/time_joins.h"

#include "store/input/syntax/words.h"

static bool is_small_component(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    size_t digits = strspn(cell, "0123456789");
    return digits ? digits <= 2 && !cell[digits] : month_named(text_of(cell));
}

static bool is_month_name(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return month_named(text_of(cell));
}

static bool is_quarter_number(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return *cell >= '1' && *cell <= '4' && !cell[1];
}

/* Q1 or M01 */
static bool is_quarter_or_month(const char *cell, const TimeSyntax *syntax)
{
    return *cell == 'Q' ? is_quarter_number(cell + 1, syntax)
                        : *cell == 'M' && strlen(cell) == 3 && g_ascii_isdigit(cell[1]);
}

static bool is_count(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    size_t digits = strspn(cell, "0123456789");
    return digits && digits <= 4 && !cell[digits];
}

bool field_holds_year_days(const TimeSearch *search, size_t field)
{
    return field_is_mostly(search, field, is_count, NULL) &&
           name_is(search->names[field], " doy dayofyear dayoftheyear yday yearday jday jd julian"
                                         " julianday julday daynumber ");
}

bool field_holds_packed_clocks(const TimeSearch *search, size_t field, bool after_components)
{
    const char *name = search->names[field];
    if (!field_is_mostly(search, field, is_count, NULL))
        return false;
    if (name_is(name, " hhmm hrmn hrmin hourmin hourminute timehhmm ") || strstr(name, "hhmm") ||
        strstr(name, "HHMM"))
        return true;
    bool shown = false;
    for (size_t i = 0; i < search->row_count; i++) {
        const char *cell = row_cell(search->rows[i], field);
        long number = strtol(cell, NULL, 10);
        if (number > 2400 || number % 100 >= 60)
            return false;
        shown |=
            after_components ? number > 24 || strlen(cell) > 2 : strlen(cell) > 2 && *cell == '0';
    }
    return shown &&
           (name_is(name, " time timeutc timegmt ") || name_is_component(name, COMPONENT_HOUR));
}

static bool join_packed_clock(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; search->names[field]; field++) {
        if (!time_fields_has(found, field) &&
            field_holds_packed_clocks(search, field, found->count > 1) &&
            time_search_is_free(search, field)) {
            time_fields_add(found, field);
            return found->syntax.packed_clock = true;
        }
    }
    return false;
}

void time_join_clock(const TimeSearch *search, TimeFields *found)
{
    int best = NO_FIELD;
    Likeness best_likeness = LIKENESS_NONE;
    for (int field = 0; search->names[field]; field++) {
        if (time_fields_has(found, field) ||
            !field_is_mostly(search, field, looks_like_clock, NULL) ||
            !time_search_is_free(search, field) || name_is_measured_clock(search->names[field]))
            continue;
        Likeness likeness = name_time_likeness(search->names[field]);
        found->rival_clocks = best != NO_FIELD && !likeness && !best_likeness;
        if (best == NO_FIELD || likeness > best_likeness ||
            (name_has_word(search->names[best], END_WORDS) &&
             name_has_word(search->names[field], START_WORDS) && likeness)) {
            best = field;
            best_likeness = likeness;
        }
    }
    if (best != NO_FIELD)
        time_fields_add(found, best);
    else if (!syntax_is_given(&found->syntax))
        join_packed_clock(search, found);
}

static int find_component(const TimeSearch *search, const TimeFields *found,
                          TimeComponent component)
{
    for (int field = 0; search->names[field]; field++) {
        const char *name = search->names[field];
        bool minimum = !g_ascii_strcasecmp(name, "min") && names_find(search->names, "max") >= 0;
        TimeCellTest test = found->syntax.year_day ? looks_like_number : is_small_component;
        if (!time_fields_has(found, field) && field_is_mostly(search, field, test, NULL) &&
            name_is_component(name, component) && time_search_is_free(search, field) && !minimum)
            return field;
    }
    return NO_FIELD;
}

static bool join_component(const TimeSearch *search, TimeFields *found, TimeComponent component)
{
    int field = find_component(search, found, component);
    if (field != NO_FIELD)
        time_fields_add(found, field);
    return field != NO_FIELD;
}

static bool join_year_day(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; search->names[field]; field++) {
        if (field_holds_year_days(search, field) && time_search_is_free(search, field)) {
            found->count = 1; /* a month without its day adds nothing */
            time_fields_add(found, field);
            return found->syntax.year_day = true;
        }
    }
    return false;
}

bool field_is_unnamed_month(const TimeSearch *search, size_t field)
{
    return search->names[field] && !*search->names[field] &&
           field_is_mostly(search, field, is_month_name, NULL);
}

/* For a year that has no column called month. */
static void join_quarter_or_month(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; search->names[field] && found->count == 1; field++) {
        const char *name = search->names[field];
        if (time_fields_has(found, field) || !time_search_is_free(search, field))
            continue;
        if (name_is(name, " quarter qtr quartal trimestre ") &&
            field_is_mostly(search, field, is_quarter_number, NULL)) {
            time_fields_add(found, field);
            found->syntax.format = "%Y %q";
        } else if ((name_is(name, " quarter qtr quartal trimestre month period ") &&
                    field_is_mostly(search, field, is_quarter_or_month, NULL)) ||
                   (field == found->fields[0] + 1 && field_is_unnamed_month(search, field))) {
            time_fields_add(found, field);
        }
    }
}

void time_join_components(const TimeSearch *search, TimeFields *found)
{
    bool dated = join_component(search, found, COMPONENT_MONTH) &&
                 join_component(search, found, COMPONENT_DAY);
    if (!dated && !join_year_day(search, found)) {
        join_quarter_or_month(search, found);
        return;
    }
    if (join_packed_clock(search, found))
        return;
    if (!join_component(search, found, COMPONENT_HOUR))
        time_join_clock(search, found);
    else if (join_component(search, found, COMPONENT_MINUTE))
        join_component(search, found, COMPONENT_SECOND);
}
