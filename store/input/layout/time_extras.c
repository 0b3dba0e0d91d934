#include "store/input/layout/time_extras.h"

#include "store/input/syntax/numeral.h"
#include "store/input/syntax/stated_zone.h"
#include "store/input/syntax/words.h"

static const char ZONE_WORDS[] = " tz timezone tzone zone zeitzone fuseau zona utc gmt ";
static const char ZONE_QUALIFIERS[] =
    " time cd code name id abbr abbreviation offset local hours horaire horaria ";

/* Whether there are filled cells, and all of them pass. */
static bool all_cells(const TimeSearch *search, size_t field, bool (*test)(Text cell))
{
    bool filled = false;
    for (size_t i = 0; i < search->row_count; i++) {
        Text cell = text_of(row_cell(search->rows[i], field));
        if (cell.length && !test(cell))
            return false;
        filled |= cell.length > 0;
    }
    return filled;
}

static bool is_meridiem(Text cell)
{
    Match match = match_start(cell, true);
    return match_pattern(&match, "%p") && match.at == match.end;
}

static bool is_zone_or_hours(Text cell)
{
    return stated_zone_parse(cell, true).kind;
}

static bool is_surely_zone(Text cell)
{
    return !zone_word_is_ordinary(cell) && !text_is_numeral(cell) &&
           stated_zone_parse(cell, false).kind;
}

static void join_meridiem(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; search->names[field] && found->count < TIME_FIELDS_MAX; field++) {
        const char *name = search->names[field];
        if (!all_cells(search, field, is_meridiem) || !time_search_is_free(search, field))
            continue;
        bool beside = field == found->fields[found->count - 1] + 1 &&
                      !name_has_word(name, " shift session peak ");
        if (beside || name_has_word(name, " am ampm meridiem meridian ")) {
            time_fields_add(found, field);
            return;
        }
    }
}

/* tz_cd and "Start Time Zone" are about the time; user_timezone is about something else. */
static bool names_zone_of(const TimeSearch *search, const char *name, const TimeFields *time)
{
    if (!name_has_word(name, ZONE_WORDS))
        return false;
    g_auto(GStrv) words = name_words(name);
    for (GStrv word = words; *word; word++) {
        g_autofree char *list = g_strdup_printf(" %s ", *word);
        bool fits = strstr(ZONE_WORDS, list) || strstr(ZONE_QUALIFIERS, list);
        for (size_t i = 0; i < time->count; i++)
            fits |= name_has_word(search->names[time->fields[i]], list);
        if (!fits)
            return false;
    }
    return true;
}

static void find_zone_field(const TimeSearch *search, TimeFields *found)
{
    for (size_t field = 0; search->names[field]; field++) {
        const char *name = search->names[field];
        /* A dataset that holds the column was not read by it, so its feed must not shift. */
        if (time_fields_has(found, field) || !names_zone_of(search, name, found) ||
            !time_search_is_free(search, field) || name_index_find(search->known, name))
            continue;
        /* A mere "zone" may be one of tariffs, called WEST or 2. */
        bool surely =
            name_has_word(name, " tz timezone tzone zeitzone time offset horaire horaria ");
        if (!all_cells(search, field, surely ? is_zone_or_hours : is_surely_zone))
            continue;
        for (size_t i = 0; i < found->count; i++)
            if (stated_zone_in_name(search->names[found->fields[i]]).kind == STATED_OFFSET)
                return;
        found->has_zone_field = true;
        found->zone_field = field;
        return;
    }
}

void time_extras_find(const TimeSearch *search, TimeFields *found)
{
    Written written = {0};
    bool parsed = false;
    for (size_t i = 0; !parsed && !found->syntax.epoch_per_second && i < search->row_count; i++) {
        g_autofree char *text = time_fields_text(found, search->rows[i]);
        parsed = time_syntax_parse(&found->syntax, text_of(text), &written);
    }
    if (!parsed || found->syntax.utc ||
        (written.traits & (TRAIT_CLOCK | TRAIT_OFFSET | TRAIT_ZONE_WORD)) != TRAIT_CLOCK)
        return;
    if (!(written.traits & TRAIT_MERIDIEM))
        join_meridiem(search, found);
    find_zone_field(search, found);
}
