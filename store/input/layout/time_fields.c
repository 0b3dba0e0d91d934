/*
 * The `time` setting comes first, then the dataset's own name for its time, and then the leftmost
 * field that holds times. A bare number is weaker evidence than a spelled time, so it comes last
 * unless its name speaks for it.
 */
#include "store/input/layout/time_fields.h"

#include "store/input/layout/time_extras.h"
#include "store/input/layout/time_joins.h"
#include "store/input/syntax/numeral.h"
#include "store/input/syntax/words.h"

static const char ISSUE_WORDS[] =
    " issue issued issuance reference ref init initialization run origin publish published ";
static const char TARGET_WORDS[] = " target valid validity delivery forecast ";

static bool is_month_and_number(const char *cell, const TimeSyntax *syntax)
{
    Written written;
    return time_syntax_parse(syntax, text_of(cell), &written) &&
           written.traits & TRAIT_MONTH_AND_NUMBER;
}

static bool is_unknown_time(const char *cell, const TimeSyntax *syntax)
{
    return g_ascii_isdigit(*cell) && !looks_like_number(cell, syntax) &&
           !looks_like_clock(cell, syntax);
}

static TimeSyntax base_syntax(const TimeSearch *search)
{
    TimeSyntax syntax = {.typed = search->table->dialect.generated, .utc = search->table->nrt};
    if (!search->table->nrt)
        time_syntax_set_format(&syntax, search->context->settings->time_format);
    return syntax;
}

static bool most_rows_fit(const TimeSearch *search, const TimeFields *time)
{
    size_t fitting = 0;
    for (size_t i = 0; i < search->row_count; i++)
        fitting += time_fields_fit(time, search->rows[i]);
    return fitting > 0 && 2 * fitting >= search->row_count;
}

/* Sets @syntax for numbers that are no compact dates, but may be months or epochs. */
static bool fit_numbers(const TimeSearch *search, size_t field, TimeSyntax *syntax)
{
    TimeSyntax months = *syntax, epoch = *syntax;
    months.bare_month = epoch.epoch_guessed = true;
    for (size_t i = 0; i < search->row_count && !epoch.epoch_per_second; i++)
        epoch.epoch_per_second = epoch_guess_unit(text_of(row_cell(search->rows[i], field)));
    if (epoch.epoch_per_second && field_is_mostly(search, field, looks_like_time, &epoch))
        *syntax = epoch;
    else if (name_time_likeness(search->names[field]) == LIKENESS_FULL &&
             field_is_mostly(search, field, looks_like_time, &months))
        *syntax = months;
    else
        return false;
    return true;
}

/* Whether the time starts in @field. With @trusted, its name does not have to speak for numbers. */
static bool try_field(const TimeSearch *search, size_t field, bool trusted, TimeFields *found)
{
    *found = (TimeFields){.syntax = base_syntax(search)};
    time_fields_add(found, field);
    TimeSyntax *syntax = &found->syntax;
    const char *name = search->names[field];
    if (syntax_is_given(syntax)) {
        if (field_is_mostly(search, field, looks_like_date, syntax) ||
            field_is_mostly(search, field, looks_like_date, &(TimeSyntax){0}))
            time_join_clock(search, found);
        return most_rows_fit(search, found) &&
               (trusted || syntax->format || name_time_likeness(name));
    }
    if (field_is_mostly(search, field, looks_like_year, NULL)) {
        syntax->bare_year = name_is_component(name, COMPONENT_YEAR) ||
                            (!*name && field_is_unnamed_month(search, field + 1));
        if (syntax->bare_year)
            time_join_components(search, found);
        return syntax->bare_year;
    }
    if (field_is_mostly(search, field, looks_like_time, syntax)) {
        /* Beside a column of dates, Dec-21 is more likely a contract than the time. */
        if (!trusted && (field_is_mostly(search, field, is_month_and_number, syntax) ||
                         (field_is_mostly(search, field, looks_like_number, NULL) &&
                          !name_time_likeness(name))))
            return false;
        if (field_is_mostly(search, field, looks_like_date, syntax))
            time_join_clock(search, found);
        return true;
    }
    Likeness needed = trusted ? LIKENESS_SOME : LIKENESS_FULL;
    return field_is_mostly(search, field, looks_like_number, NULL) &&
           name_time_likeness(name) >= needed && fit_numbers(search, field, syntax);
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
    for (size_t field = from; search->names[field]; field++) {
        if (time_search_is_free(search, field) && try_field(search, field, trusted, found))
            return true;
    }
    return false;
}

/* A column that is plainly meant as the time is not passed over for being misspelled. */
static void prefer_misspelled(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; field < found->fields[0]; field++) {
        if (!time_fields_has(found, field) &&
            field_is_mostly(search, field, is_unknown_time, NULL) &&
            name_time_likeness(search->names[field]) == LIKENESS_FULL &&
            time_search_is_free(search, field) &&
            name_time_likeness(search->names[found->fields[0]]) != LIKENESS_FULL) {
            *found = (TimeFields){.syntax = base_syntax(search)};
            time_fields_add(found, field);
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
    const char *name = search->names[later], *first_name = search->names[first];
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
    if (!names_bound_or_issue(search->names[found->fields[0]]))
        return;
    TimeFields other;
    for (size_t field = found->fields[0] + 1; search->names[field]; field++)
        if (!time_fields_has(found, field) &&
            field_is_mostly(search, field, looks_like_time, &found->syntax) &&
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
        time_fields_add(found, field);
    }
    /* The number after a year would be read as its month. */
    if (found->count > 1 && field_holds_year_days(search, found->fields[1]))
        found->syntax.year_day = true;
    else if (found->count > 1 && name_divides_year(search->names[found->fields[1]]))
        found->syntax.joined = false;
    found->syntax.packed_clock =
        found->count > 1 && !syntax_is_given(&found->syntax) &&
        field_holds_packed_clocks(search, found->fields[found->count - 1], true);
    found->syntax.bare_year = true;
    if (found->count == 1 && !syntax_is_given(&found->syntax) && !most_rows_fit(search, found))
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
    bool is_told = context->settings->time || syntax_is_given(&syntax);
    for (size_t i = 0; i < row->width; i++) {
        const char *cell = row->cells[i];
        if (text_has_digit(text_of(cell)) &&
            (is_told || looks_like_year(cell, NULL) || looks_like_time(cell, &syntax) ||
             (looks_like_number(cell, NULL) &&
              (epoch_guess_unit(text_of(cell)) || looks_like_time(cell, &months)))))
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
    for (int i = 0; field == NO_FIELD && !search->context->settings->time && search->names[i]; i++)
        field = name_time_likeness(search->names[i]) == LIKENESS_FULL ? i : NO_FIELD;
    *found = (TimeFields){.syntax = base_syntax(search)};
    if (field != NO_FIELD)
        time_fields_add(found, field);
    return field != NO_FIELD;
}
