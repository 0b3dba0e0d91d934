/*
 * The `time` setting comes first, then the dataset's own name for its time, and then the leftmost
 * field that holds times. A bare number is weaker evidence than a spelled time, so it comes last
 * unless its name speaks for it.
 */
#include "store/input/layout/time_fields.h"

#include "store/input/layout/time_extras.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"
#include "store/table/type_lists.h"

enum {
    NO_FIELD = -1,
    YEAR_DIGITS = 4
};

static const char START_WORDS[] = " start begin beginning beginn anfang from von ";
static const char END_WORDS[] = " end ending stop until to ende bis ";
static const char ISSUE_WORDS[] =
    " issue issued issuance reference ref init initialization run origin publish published ";
static const char TARGET_WORDS[] = " target valid validity delivery forecast ";

typedef bool (*CellTest)(const char *cell, const TimeSyntax *syntax);

static const char *name_at(const TimeSearch *search, size_t field)
{
    return search->names[field];
}

/* Whether at least half of the field's filled cells pass. */
static bool mostly(const TimeSearch *search, size_t field, CellTest test, const TimeSyntax *syntax)
{
    size_t filled = 0, passed = 0;
    for (size_t i = 0; i < search->row_count && 2 * (filled - passed) <= search->row_count; i++) {
        const char *cell = row_cell(search->rows[i], field);
        filled += *cell != '\0';
        passed += *cell && test(cell, syntax);
    }
    return passed > 0 && 2 * passed >= filled;
}

static bool is_time(const char *cell, const TimeSyntax *syntax)
{
    return time_syntax_fits(syntax, text_of(cell));
}

static bool is_date(const char *cell, const TimeSyntax *syntax)
{
    Written written;
    return time_syntax_parse(syntax, text_of(cell), &written) && written.traits & TRAIT_DAY &&
           !(written.traits & TRAIT_CLOCK);
}

static bool is_clock(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return text_is_clock(text_of(cell));
}

static bool is_number(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return text_is_numeral(text_of(cell));
}

static bool is_year(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return strspn(cell, "0123456789") == YEAR_DIGITS && !cell[YEAR_DIGITS];
}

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

static bool is_month_and_number(const char *cell, const TimeSyntax *syntax)
{
    Written written;
    return time_syntax_parse(syntax, text_of(cell), &written) &&
           written.traits & TRAIT_MONTH_AND_NUMBER;
}

static bool is_unknown_time(const char *cell, const TimeSyntax *syntax)
{
    return g_ascii_isdigit(*cell) && !is_number(cell, syntax) && !is_clock(cell, syntax);
}

bool time_search_is_free(const TimeSearch *search, size_t field)
{
    const Settings *settings = search->context->settings;
    const char *name = name_at(search, field);
    return (search->context->retype || !name_index_find(search->known, name)) &&
           !settings_lists_column(settings, settings->keys, name) && !type_listed(settings, name);
}

static TimeSyntax base_syntax(const TimeSearch *search)
{
    TimeSyntax syntax = {.typed = search->table->dialect.generated, .utc = search->table->nrt};
    if (!search->table->nrt)
        time_syntax_set_format(&syntax, search->context->settings->time_format);
    return syntax;
}

static bool is_set(const TimeSyntax *syntax)
{
    return syntax->format || syntax->epoch_per_second;
}

static void add_field(TimeFields *found, size_t field)
{
    found->fields[found->count++] = field;
    found->syntax.joined = found->count > 1;
}

bool time_fields_has(const TimeFields *time, size_t field)
{
    for (size_t i = 0; i < time->count; i++) {
        if (time->fields[i] == field)
            return true;
    }
    return time->has_zone_field && time->zone_field == field;
}

char *time_fields_text(const TimeFields *time, const SampleRow *row)
{
    GString *joined = g_string_new(NULL);
    for (size_t i = 0; i < time->count; i++)
        g_string_append(i ? g_string_append_c(joined, ' ') : joined,
                        row_cell(row, time->fields[i]));
    return g_string_free(joined, false);
}

bool time_fields_fit(const TimeFields *time, const SampleRow *row)
{
    g_autofree char *text = time_fields_text(time, row);
    return is_time(text, &time->syntax);
}

static bool most_rows_fit(const TimeSearch *search, const TimeFields *time)
{
    size_t fitting = 0;
    for (size_t i = 0; i < search->row_count; i++)
        fitting += time_fields_fit(time, search->rows[i]);
    return fitting > 0 && 2 * fitting >= search->row_count;
}

/* The name without its spaces and punctuation: Day_of_Year is dayofyear. */
static bool name_is(const char *name, const char *list)
{
    g_auto(GStrv) words = name_words(name);
    g_autofree char *joined = g_strjoinv("", words);
    return words_have(list, text_of(joined));
}

static bool holds_year_days(const TimeSearch *search, size_t field)
{
    return mostly(search, field, is_count, NULL) &&
           name_is(name_at(search, field), " doy dayofyear dayoftheyear yday yearday jday jd julian"
                                           " julianday julday daynumber ");
}

/* Clocks such as 930. Among counts up to 24, only the name can say that they are not hours. */
static bool holds_packed_clocks(const TimeSearch *search, size_t field, bool after_components)
{
    const char *name = name_at(search, field);
    if (!mostly(search, field, is_count, NULL))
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
    for (size_t field = 0; name_at(search, field); field++) {
        if (!time_fields_has(found, field) &&
            holds_packed_clocks(search, field, found->count > 1) &&
            time_search_is_free(search, field)) {
            add_field(found, field);
            return found->syntax.packed_clock = true;
        }
    }
    return false;
}

/* Joins the time of day that goes with a date: one with a time-like name, or else the only one. */
static void join_clock(const TimeSearch *search, TimeFields *found)
{
    int best = NO_FIELD;
    Likeness best_likeness = LIKENESS_NONE;
    for (int field = 0; name_at(search, field); field++) {
        if (time_fields_has(found, field) || !mostly(search, field, is_clock, NULL) ||
            !time_search_is_free(search, field) || name_is_measured_clock(name_at(search, field)))
            continue;
        Likeness likeness = name_time_likeness(name_at(search, field));
        found->rival_clocks = best != NO_FIELD && !likeness && !best_likeness;
        if (best == NO_FIELD || likeness > best_likeness ||
            (name_has_word(name_at(search, best), END_WORDS) &&
             name_has_word(name_at(search, field), START_WORDS) && likeness)) {
            best = field;
            best_likeness = likeness;
        }
    }
    if (best != NO_FIELD)
        add_field(found, best);
    else if (!is_set(&found->syntax))
        join_packed_clock(search, found);
}

static int find_component(const TimeSearch *search, const TimeFields *found,
                          TimeComponent component)
{
    for (int field = 0; name_at(search, field); field++) {
        const char *name = name_at(search, field);
        bool minimum = !g_ascii_strcasecmp(name, "min") && names_find(search->names, "max") >= 0;
        CellTest test = found->syntax.year_day ? is_number : is_small_component;
        if (!time_fields_has(found, field) && mostly(search, field, test, NULL) &&
            name_is_component(name, component) && time_search_is_free(search, field) && !minimum)
            return field;
    }
    return NO_FIELD;
}

static bool join_component(const TimeSearch *search, TimeFields *found, TimeComponent component)
{
    int field = find_component(search, found, component);
    if (field != NO_FIELD)
        add_field(found, field);
    return field != NO_FIELD;
}

static bool join_year_day(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; name_at(search, field); field++) {
        if (holds_year_days(search, field) && time_search_is_free(search, field)) {
            found->count = 1; /* a month without its day adds nothing */
            add_field(found, field);
            return found->syntax.year_day = true;
        }
    }
    return false;
}

/* Statistics offices leave the year and the month in front of their tables without names. */
static bool is_unnamed_month(const TimeSearch *search, size_t field)
{
    return name_at(search, field) && !*name_at(search, field) &&
           mostly(search, field, is_month_name, NULL);
}

/* For a year that has no column called month. */
static void join_quarter_or_month(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; name_at(search, field) && found->count == 1; field++) {
        const char *name = name_at(search, field);
        if (time_fields_has(found, field) || !time_search_is_free(search, field))
            continue;
        if (name_is(name, " quarter qtr quartal trimestre ") &&
            mostly(search, field, is_quarter_number, NULL)) {
            add_field(found, field);
            found->syntax.format = "%Y %q";
        } else if ((name_is(name, " quarter qtr quartal trimestre month period ") &&
                    mostly(search, field, is_quarter_or_month, NULL)) ||
                   (field == found->fields[0] + 1 && is_unnamed_month(search, field))) {
            add_field(found, field);
        }
    }
}

/* Follows a year with its month, day and so on, as far as there are any. */
static void join_components(const TimeSearch *search, TimeFields *found)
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
        join_clock(search, found);
    else if (join_component(search, found, COMPONENT_MINUTE))
        join_component(search, found, COMPONENT_SECOND);
}

/* Sets @syntax for numbers that are no compact dates, but may be months or epochs. */
static bool fit_numbers(const TimeSearch *search, size_t field, TimeSyntax *syntax)
{
    TimeSyntax months = *syntax, epoch = *syntax;
    months.bare_month = epoch.epoch_guessed = true;
    for (size_t i = 0; i < search->row_count && !epoch.epoch_per_second; i++)
        epoch.epoch_per_second = epoch_guess_unit(text_of(row_cell(search->rows[i], field)));
    if (epoch.epoch_per_second && mostly(search, field, is_time, &epoch))
        *syntax = epoch;
    else if (name_time_likeness(name_at(search, field)) == LIKENESS_FULL &&
             mostly(search, field, is_time, &months))
        *syntax = months;
    else
        return false;
    return true;
}

/* Whether the time starts in @field. With @trusted, its name does not have to speak for numbers. */
static bool try_field(const TimeSearch *search, size_t field, bool trusted, TimeFields *found)
{
    *found = (TimeFields){.syntax = base_syntax(search)};
    add_field(found, field);
    TimeSyntax *syntax = &found->syntax;
    const char *name = name_at(search, field);
    if (is_set(syntax)) {
        if (mostly(search, field, is_date, syntax) ||
            mostly(search, field, is_date, &(TimeSyntax){0}))
            join_clock(search, found);
        return most_rows_fit(search, found) &&
               (trusted || syntax->format || name_time_likeness(name));
    }
    if (mostly(search, field, is_year, NULL)) {
        syntax->bare_year = name_is_component(name, COMPONENT_YEAR) ||
                            (!*name && is_unnamed_month(search, field + 1));
        if (syntax->bare_year)
            join_components(search, found);
        return syntax->bare_year;
    }
    if (mostly(search, field, is_time, syntax)) {
        /* Beside a column of dates, Dec-21 is more likely a contract than the time. */
        if (!trusted && (mostly(search, field, is_month_and_number, syntax) ||
                         (mostly(search, field, is_number, NULL) && !name_time_likeness(name))))
            return false;
        if (mostly(search, field, is_date, syntax))
            join_clock(search, found);
        return true;
    }
    Likeness needed = trusted ? LIKENESS_SOME : LIKENESS_FULL;
    return mostly(search, field, is_number, NULL) && name_time_likeness(name) >= needed &&
           fit_numbers(search, field, syntax);
}

/* Whether @whole spells the very times that the year and its components in @components begin. */
static bool refines_components(const TimeSearch *search, const TimeFields *whole,
                               const TimeFields *components)
{
    for (size_t i = 0; i < search->row_count; i++) {
        const SampleRow *row = search->rows[i];
        Written written;
        if (!time_syntax_parse(&whole->syntax, text_of(row_cell(row, whole->fields[0])), &written))
            continue;
        bool clock = written.traits & TRAIT_CLOCK || whole->count > 1;
        size_t fineness = clock ? TIME_FIELDS_MAX : written.traits & TRAIT_DAY ? 3 : 2;
        if (fineness < components->count ||
            written.values[COMPONENT_YEAR] % 100 !=
                strtol(row_cell(row, components->fields[0]), NULL, 10) % 100)
            return false;
    }
    return true;
}

static bool find_leftmost(const TimeSearch *search, size_t from, bool trusted, TimeFields *found)
{
    for (size_t field = from; name_at(search, field); field++) {
        if (time_search_is_free(search, field) && try_field(search, field, trusted, found))
            return true;
    }
    return false;
}

/* A column that is plainly meant as the time is not passed over for being misspelled. */
static void prefer_misspelled(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; field < found->fields[0]; field++) {
        if (!time_fields_has(found, field) && mostly(search, field, is_unknown_time, NULL) &&
            name_time_likeness(name_at(search, field)) == LIKENESS_FULL &&
            time_search_is_free(search, field) &&
            name_time_likeness(name_at(search, found->fields[0])) != LIKENESS_FULL) {
            *found = (TimeFields){.syntax = base_syntax(search)};
            add_field(found, field);
        }
    }
}

static bool is_constant(const TimeSearch *search, size_t field)
{
    for (size_t i = 1; i < search->row_count; i++)
        if (!g_str_equal(row_cell(search->rows[i], field), row_cell(search->rows[0], field)))
            return false;
    return search->row_count > 1;
}

/* Only such a name can be outranked. */
static bool names_bound_or_issue(const char *name)
{
    return name_has_word(name, START_WORDS) || name_has_word(name, END_WORDS) ||
           name_has_word(name, ISSUE_WORDS) || name_has_word(name, " forecast ");
}

/* Whether the time in the field @later says when the values hold, and that in @first does not. */
static bool outranks(const TimeSearch *search, size_t later, size_t first)
{
    const char *name = name_at(search, later), *first_name = name_at(search, first);
    bool starts = name_has_word(name, START_WORDS), ends = name_has_word(name, END_WORDS);
    bool first_ends = name_has_word(first_name, END_WORDS);
    if (name_has_word(name, TARGET_WORDS) && !name_has_word(name, ISSUE_WORDS) &&
        (name_has_word(first_name, ISSUE_WORDS) ||
         (name_has_word(first_name, " forecast ") && !name_has_word(name, " forecast "))))
        return true;
    if (starts || ends)
        return starts && first_ends;
    /* The bounds of a query, as InfluxDB writes them before _time. */
    return (first_ends || name_has_word(first_name, START_WORDS)) &&
           (name_is(name, " time ") ||
            (is_constant(search, first) && name_time_likeness(name) == LIKENESS_FULL &&
             !is_constant(search, later)));
}

static void prefer_outranking(const TimeSearch *search, TimeFields *found)
{
    if (!names_bound_or_issue(name_at(search, found->fields[0])))
        return;
    TimeFields other;
    for (size_t field = found->fields[0] + 1; name_at(search, field); field++)
        if (!time_fields_has(found, field) && mostly(search, field, is_time, &found->syntax) &&
            outranks(search, field, found->fields[0]) && time_search_is_free(search, field) &&
            try_field(search, field, false, &other))
            *found = other;
}

static bool find_unnamed(const TimeSearch *search, TimeFields *found)
{
    if (!find_leftmost(search, 0, false, found) && !find_leftmost(search, 0, true, found))
        return false;
    TimeFields whole;
    if (found->syntax.bare_year && find_leftmost(search, found->fields[0] + 1, false, &whole) &&
        !whole.syntax.bare_year && refines_components(search, &whole, found))
        *found = whole;
    prefer_outranking(search, found);
    prefer_misspelled(search, found);
    return true;
}

static bool take_setting(const TimeSearch *search, TimeFields *found)
{
    GStrv wanted = search->context->settings->time;
    *found = (TimeFields){.syntax = base_syntax(search)};
    for (; wanted && *wanted; wanted++) {
        int field = names_find_column(search->names, search->context->settings, *wanted);
        if (field == NO_FIELD || found->count == TIME_FIELDS_MAX)
            return false;
        add_field(found, field);
    }
    /* The number after a year would be read as its month. */
    if (found->count > 1 && holds_year_days(search, found->fields[1]))
        found->syntax.year_day = true;
    else if (found->count > 1 && name_divides_year(name_at(search, found->fields[1])))
        found->syntax.joined = false;
    found->syntax.packed_clock = found->count > 1 && !is_set(&found->syntax) &&
                                 holds_packed_clocks(search, found->fields[found->count - 1], true);
    found->syntax.bare_year = true;
    if (found->count == 1 && !is_set(&found->syntax) && !most_rows_fit(search, found))
        fit_numbers(search, found->fields[0], &found->syntax);
    return found->count > 0;
}

static int known_field(const TimeSearch *search)
{
    const Schema *known = search->context->known;
    return known && known->time_name
               ? names_find_column(search->names, search->context->settings, known->time_name)
               : NO_FIELD;
}

static bool find_time(const TimeSearch *search, TimeFields *found)
{
    if (take_setting(search, found))
        return most_rows_fit(search, found);
    int known = known_field(search);
    if (known != NO_FIELD && try_field(search, known, true, found))
        return true;
    return !search->context->settings->time && find_unnamed(search, found);
}

bool row_may_have_time(const SampleRow *row, const DelimitedText *table, const ReadContext *context)
{
    TimeSyntax syntax = base_syntax(&(TimeSearch){.context = context, .table = table});
    TimeSyntax months = syntax;
    months.bare_month = true;
    bool is_told = context->settings->time || is_set(&syntax);
    for (size_t i = 0; i < row->width; i++) {
        const char *cell = row->cells[i];
        if (text_has_digit(text_of(cell)) &&
            (is_told || is_year(cell, NULL) || is_time(cell, &syntax) ||
             (is_number(cell, NULL) &&
              (epoch_guess_unit(text_of(cell)) || is_time(cell, &months)))))
            return true;
    }
    return false;
}

bool time_fields_find(const TimeSearch *search, TimeFields *found)
{
    if (!find_time(search, found))
        return false;
    time_extras_find(search, found);
    return true;
}

bool time_fields_named(const TimeSearch *search, TimeFields *found)
{
    if (take_setting(search, found))
        return true;
    int field = known_field(search);
    for (int i = 0; field == NO_FIELD && !search->context->settings->time && name_at(search, i);
         i++)
        field = name_time_likeness(name_at(search, i)) == LIKENESS_FULL ? i : NO_FIELD;
    *found = (TimeFields){.syntax = base_syntax(search)};
    if (field != NO_FIELD)
        add_field(found, field);
    return field != NO_FIELD;
}
