#include "store/input/layout/time_search.h"

#include "store/input/syntax/numeral.h"
#include "store/table/type_lists.h"

enum {
    YEAR_DIGITS = 4
};

bool field_is_mostly(const TimeSearch *search, size_t field, TimeCellTest test,
                     const TimeSyntax *syntax)
{
    size_t filled = 0, passed = 0;
    for (size_t i = 0; i < search->row_count && 2 * (filled - passed) <= search->row_count; i++) {
        const char *cell = row_cell(search->rows[i], field);
        filled += *cell != '\0';
        passed += *cell && test(cell, syntax);
    }
    return passed > 0 && 2 * passed >= filled;
}

bool looks_like_time(const char *cell, const TimeSyntax *syntax)
{
    return time_syntax_fits(syntax, text_of(cell));
}

bool looks_like_date(const char *cell, const TimeSyntax *syntax)
{
    Written written;
    return time_syntax_parse(syntax, text_of(cell), &written) && written.traits & TRAIT_DAY &&
           !(written.traits & TRAIT_CLOCK);
}

bool looks_like_clock(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return text_is_clock(text_of(cell));
}

bool looks_like_number(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return text_is_numeral(text_of(cell));
}

bool looks_like_year(const char *cell, G_GNUC_UNUSED const TimeSyntax *syntax)
{
    return strspn(cell, "0123456789") == YEAR_DIGITS && !cell[YEAR_DIGITS];
}

bool time_search_is_free(const TimeSearch *search, size_t field)
{
    const Settings *settings = search->context->settings;
    const char *name = search->names[field];
    return (search->context->retype || !name_index_find(search->known, name)) &&
           !settings_lists_column(settings, settings->keys, name) && !type_listed(settings, name);
}

bool syntax_is_given(const TimeSyntax *syntax)
{
    return syntax->format || syntax->epoch_per_second;
}

void time_fields_add(TimeFields *found, size_t field)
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
    return looks_like_time(text, &time->syntax);
}
